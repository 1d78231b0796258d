load("//bazel:cc.bzl", "mgpu_cc_library", "mgpu_cc_test")

package(default_visibility = ["//bazel/layers:above_ptx"])

mgpu_cc_library(
    name = "scalar",
    srcs = [
        "arithmetic.cc",
        "arithmetic.h",
        "bits.cc",
        "comparison.cc",
        "conversion.cc",
        "float_mode.cc",
        "float_mode.h",
        "floating.cc",
        "integer.cc",
        "lane.cc",
        "lane.h",
        "libdevice.cc",
        "transcendental.cc",
        "video.cc",
    ],
    deps = [
        "//sim/machine:block",
        "//sim/numeric",
        "//sim/ptx/isa:declarations",
        "//sim/ptx/lower:decoder",
        "//sim/ptx/lower:family",
        "//sim/ptx/parse:module",
    ],
)

mgpu_cc_test(
    name = "scalar_test",
    srcs = [
        "division_test.cc",
        "families_test.cc",
        "libdevice_test.cc",
    ],
    deps = [
        "//runtime/testing:collecting_sink",
        "//sim/ptx/testing:harness",
        "//support:format",
    ],
)
