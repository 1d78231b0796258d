load("//bazel:cc.bzl", "mgpu_cc_library", "mgpu_cc_test")

mgpu_cc_library(
    name = "compile",
    srcs = [
        "accesses.cc",
        "blocks.cc",
        "call_graph.cc",
        "call_graph.h",
        "compile.cc",
        "copies.cc",
        "graph.cc",
        "graph.h",
        "invariants.cc",
        "link.cc",
        "liveness.cc",
        "passes.h",
        "slice.h",
        "slots.cc",
        "slots.h",
    ],
    hdrs = ["compile.h"],
    visibility = ["//sim/exec:__subpackages__"],
    deps = [
        "//runtime:format",
        "//runtime:result",
        "//sim/exec/core:block",
        "//sim/exec/core:decoder",
        "//sim/exec/core:family",
        "//sim/exec/simt",
        "//sim/ptx:module",
    ],
)

mgpu_cc_test(
    name = "compile_test",
    srcs = ["compile_test.cc"],
    deps = [
        "//runtime:format",
        "//sim/exec/testing:snippet",
    ],
)
