load("//bazel:cc.bzl", "mgpu_cc_library")

PROJECT = ["//:__subpackages__"]

INTERPRETER = ["//sim/exec:__subpackages__"]

mgpu_cc_library(
    name = "observer",
    srcs = ["lanes.cc"],
    hdrs = [
        "lanes.h",
        "observer.h",
    ],
    visibility = PROJECT,
    deps = ["//runtime:finding"],
)

mgpu_cc_library(
    name = "family",
    hdrs = ["family.h"],
    visibility = PROJECT,
)

mgpu_cc_library(
    name = "block",
    srcs = ["shape.cc"],
    hdrs = [
        "address.h",
        "aligned_bytes.h",
        "block.h",
        "code.h",
        "flow.h",
        "memory.h",
        "op.h",
        "random.h",
        "registers.h",
        "shape.h",
    ],
    visibility = INTERPRETER,
    deps = [
        ":observer",
        "//runtime:finding",
        "//runtime:result",
    ],
)

mgpu_cc_library(
    name = "decoder",
    hdrs = ["decoder.h"],
    visibility = INTERPRETER,
    deps = [
        ":block",
        ":observer",
        "//runtime:result",
        "//sim/ptx:module",
    ],
)
