load("//bazel:cc.bzl", "mgpu_cc_library")

mgpu_cc_library(
    name = "harness",
    testonly = True,
    srcs = ["harness.cc"],
    hdrs = ["harness.h"],
    visibility = ["//:__subpackages__"],
    deps = [
        "//runtime:backend",
        "//runtime:finding",
        "//runtime:format",
        "//runtime:options",
        "//runtime:result",
        "//sim/exec",
        "//sim/exec/core:observer",
        "//sim/exec/simd",
        "//sim/memory",
        "//sim/ptx:loader",
    ],
)

mgpu_cc_library(
    name = "matchers",
    testonly = True,
    hdrs = ["matchers.h"],
    visibility = ["//sim/exec:__subpackages__"],
    deps = ["//third_party:gtest"],
)

mgpu_cc_library(
    name = "snippet",
    testonly = True,
    srcs = ["snippet.cc"],
    hdrs = ["snippet.h"],
    visibility = ["//sim/exec:__subpackages__"],
    deps = [
        ":harness",
        "//runtime:backend",
        "//runtime:format",
        "//third_party:gtest",
    ],
)
