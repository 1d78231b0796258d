load("//bazel:cc.bzl", "mgpu_cc_library")

package(default_visibility = ["//bazel/layers:above_seam"])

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
        "//sim/device:chips",
        "//sim/kernel:module",
        "//sim/kernel:observer",
        "//sim/machine",
        "//sim/machine/simd",
        "//sim/memory",
        "//sim/ptx",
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
        "//runtime/report:render",
        "//support:format",
        "//third_party:gtest",
    ],
)
