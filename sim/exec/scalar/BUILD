load("//bazel:cc.bzl", "mgpu_cc_library", "mgpu_cc_test")

mgpu_cc_library(
    name = "scalar",
    srcs = [
        "arithmetic.cc",
        "bits.cc",
        "comparison.cc",
        "comparison.h",
        "conversion.cc",
        "float_mode.cc",
        "float_mode.h",
        "floating.cc",
        "floating.h",
        "integer.cc",
        "integer.h",
        "lane.cc",
        "lane.h",
        "libdevice.cc",
        "transcendental.cc",
        "transcendental.h",
        "video.cc",
    ],
    hdrs = ["families.h"],
    visibility = ["//sim/exec:__pkg__"],
    deps = [
        "//sim/exec/core:block",
        "//sim/exec/core:decoder",
        "//sim/exec/core:family",
        "//sim/numeric",
        "//sim/ptx:module",
    ],
)

mgpu_cc_test(
    name = "scalar_test",
    srcs = [
        "families_test.cc",
        "libdevice_test.cc",
    ],
    deps = [
        "//runtime:format",
        "//sim/exec/testing:harness",
    ],
)
