# The front end for PTX.

load("//bazel:cc.bzl", "mgpu_cc_library", "mgpu_cc_test")

package(default_visibility = ["//:__subpackages__"])

mgpu_cc_library(
    name = "program",
    srcs = [
        "launch_checks.cc",
        "loaded_module.cc",
        "program.cc",
    ],
    hdrs = [
        "interpreter.h",
        "launch_checks.h",
        "loaded_module.h",
        "program.h",
    ],
    deps = [
        "//runtime:backend",
        "//runtime:call",
        "//runtime:finding",
        "//runtime:options",
        "//runtime:result",
        "//sim/kernel:launch_arguments",
        "//sim/kernel:observer",
        "//sim/machine:block",
        "//sim/memory",
        "//sim/ptx/isa:families",
        "//sim/ptx/lower:compile",
        "//sim/ptx/lower:decoder",
        "//sim/ptx/parse:module",
        "//support:format",
    ],
)

mgpu_cc_library(
    name = "ptx",
    srcs = [
        "interpreter.cc",
        "ptx_modules.cc",
    ],
    hdrs = ["ptx_modules.h"],
    deps = [
        ":program",
        "//runtime:backend",
        "//runtime:call",
        "//runtime:options",
        "//runtime:result",
        "//runtime/image",
        "//sim/kernel:module",
        "//sim/machine:grid",
        "//sim/machine/simd",
        "//sim/memory",
        "//sim/ptx/parse:loader",
    ],
)

mgpu_cc_test(
    name = "interpreter_test",
    srcs = ["interpreter_test.cc"],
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
