# The front end for PTX.

load("//bazel:cc.bzl", "mgpu_cc_library", "mgpu_cc_test")

package(default_visibility = ["//bazel/layers:above_ptx"])

mgpu_cc_library(
    name = "ptx",
    srcs = [
        "chip_choice.cc",
        "front_end.cc",
        "launch_bounds.cc",
        "launch_bounds.h",
        "loaded_module.cc",
        "program.cc",
        "register_limit.cc",
    ],
    hdrs = [
        "chip_choice.h",
        "front_end.h",
        "loaded_module.h",
        "program.h",
        "register_limit.h",
    ],
    deps = [
        "//runtime:backend",
        "//runtime:call",
        "//runtime:result",
        "//runtime/image",
        "//runtime/image:ptxas",
        "//runtime/report:output",
        "//sim/kernel:module",
        "//sim/kernel:observer",
        "//sim/machine",
        "//sim/machine:block",
        "//sim/memory",
        "//sim/ptx/isa:declarations",
        "//sim/ptx/isa:families",
        "//sim/ptx/lower:compile",
        "//sim/ptx/lower:decoder",
        "//sim/ptx/parse:loader",
        "//sim/ptx/parse:module",
        "//support:format",
        "//support:text",
    ],
)

mgpu_cc_test(
    name = "bundle_test",
    srcs = ["bundle_test.cc"],
    deps = [
        "//sim/ptx/testing:harness",
        "//support:format",
    ],
)

mgpu_cc_test(
    name = "launch_test",
    srcs = ["launch_test.cc"],
    deps = [
        "//sim/ptx/testing:harness",
        "//sim/ptx/testing:snippet",
    ],
)

mgpu_cc_test(
    name = "memory_test",
    srcs = ["memory_test.cc"],
    deps = [
        "//sim/ptx/testing:harness",
        "//sim/ptx/testing:snippet",
        "//support:format",
    ],
)

mgpu_cc_test(
    name = "limits_test",
    srcs = ["limits_test.cc"],
    tags = ["no-sanitizer"],
    deps = [
        "//sim/ptx/parse:memory_cap",
        "//sim/ptx/testing:harness",
        "//sim/ptx/testing:snippet",
        "//support:format",
    ],
)
