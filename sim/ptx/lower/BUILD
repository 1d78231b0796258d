# From a parsed module to the machine's basic blocks.

load("//bazel:cc.bzl", "mgpu_cc_library", "mgpu_cc_test")

package(default_visibility = ["//bazel/layers:above_ptx"])

mgpu_cc_library(
    name = "family",
    hdrs = ["family.h"],
)

mgpu_cc_library(
    name = "decoder",
    srcs = [
        "decoder.cc",
        "function_builder.cc",
        "kernel_builder.cc",
        "special_registers.cc",
        "used_bytes.cc",
        "used_bytes.h",
        "vector_lookup.cc",
    ],
    hdrs = [
        "decoder.h",
        "function_builder.h",
        "kernel_builder.h",
        "special_registers.h",
        "vector_lookup.h",
    ],
    deps = [
        ":family",
        "//runtime:finding",
        "//runtime:result",
        "//sim/kernel:observer",
        "//sim/machine:block",
        "//sim/machine/passes:ir",
        "//sim/ptx/parse:module",
        "//support:format",
    ],
)

mgpu_cc_library(
    name = "compile",
    srcs = [
        "call_graph.cc",
        "call_graph.h",
        "compile.cc",
    ],
    hdrs = ["compile.h"],
    deps = [
        ":decoder",
        ":family",
        "//runtime:result",
        "//sim/machine:block",
        "//sim/machine/passes",
        "//sim/ptx/isa/simt",
        "//sim/ptx/parse:module",
        "//support:format",
    ],
)

mgpu_cc_test(
    name = "compile_test",
    srcs = ["compile_test.cc"],
    deps = [
        "//sim/ptx/testing:snippet",
        "//support:format",
    ],
)

mgpu_cc_test(
    name = "vector_ops_test",
    srcs = ["vector_ops_test.cc"],
    deps = [
        ":decoder",
        "//sim/machine/simd",
        "//sim/ptx/testing:harness",
        "//sim/ptx/testing:snippet",
        "//support:format",
    ],
)
