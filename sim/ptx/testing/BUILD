load("//bazel:cc.bzl", "mgpu_cc_library")

package(default_visibility = ["//:__subpackages__"])

mgpu_cc_library(
    name = "harness",
    testonly = True,
    srcs = ["harness.cc"],
    hdrs = ["harness.h"],
    deps = [
        "//runtime:backend",
        "//runtime:finding",
        "//runtime:options",
        "//runtime:result",
        "//sim/kernel:observer",
        "//sim/machine/simd",
        "//sim/memory",
        "//sim/ptx:program",
        "//sim/ptx/parse:loader",
        "//support:format",
    ],
)

mgpu_cc_library(
    name = "matchers",
    testonly = True,
    hdrs = ["matchers.h"],
    deps = ["//third_party:gtest"],
)

mgpu_cc_library(
    name = "snippet",
    testonly = True,
    srcs = ["snippet.cc"],
    hdrs = ["snippet.h"],
    deps = [
        ":harness",
        "//runtime:backend",
        "//support:format",
        "//third_party:gtest",
    ],
)
