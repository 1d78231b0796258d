load("//bazel:cc.bzl", "mgpu_cc_library")

PROJECT = ["//:__subpackages__"]

mgpu_cc_library(
    name = "families",
    srcs = ["families.cc"],
    hdrs = ["families.h"],
    visibility = PROJECT,
    deps = [
        "//sim/exec/core:family",
        "//sim/exec/scalar",
    ],
)

mgpu_cc_library(
    name = "exec",
    hdrs = [
        "interpreter.h",
        "loaded_module.h",
        "program.h",
    ],
    visibility = PROJECT,
    deps = [
        "//runtime:backend",
        "//runtime:call",
        "//runtime:finding",
        "//runtime:options",
        "//runtime:result",
        "//sim/exec/core:observer",
        "//sim/memory",
        "//sim/ptx:module",
    ],
)
