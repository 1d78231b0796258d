load("//bazel:cc.bzl", "mgpu_cc_library", "mgpu_cc_test", "mgpu_prelude")
load(":copts.bzl", "HOT_COPTS")

PROJECT = ["//:__subpackages__"]

INTERPRETER = ["//sim/exec:__subpackages__"]

mgpu_prelude(
    name = "hot_prelude",
    copts = HOT_COPTS,
    visibility = INTERPRETER,
)

config_setting(
    name = "x86_64",
    values = {"cpu": "k8"},
    visibility = INTERPRETER,
)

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
    srcs = [
        "access_walk.cc",
        "aligned_bytes.cc",
        "block.cc",
        "flow.cc",
        "meeting.cc",
        "memory.cc",
        "registers.cc",
        "scalar_call.cc",
        "shape.cc",
        "special.cc",
        "window_search.cc",
    ],
    hdrs = [
        "access_walk.h",
        "address.h",
        "aligned_bytes.h",
        "block.h",
        "code.h",
        "flow.h",
        "launch_context.h",
        "limits.h",
        "location.h",
        "meeting.h",
        "memory.h",
        "op.h",
        "random.h",
        "registers.h",
        "scalar_call.h",
        "shape.h",
        "special.h",
        "vector_ops.h",
        "window_search.h",
    ],
    copts = HOT_COPTS,
    prelude = ":hot_prelude",
    visibility = INTERPRETER,
    deps = [
        ":observer",
        "//runtime:call",
        "//runtime:finding",
        "//runtime:format",
        "//runtime:options",
        "//runtime:result",
        "//sim/memory",
        "//sim/ptx:module",
    ],
)

mgpu_cc_library(
    name = "decoder",
    srcs = [
        "decoder.cc",
        "function_builder.cc",
        "kernel_builder.cc",
        "used_bytes.cc",
        "used_bytes.h",
    ],
    hdrs = [
        "decoder.h",
        "function_builder.h",
        "ir.h",
        "kernel_builder.h",
    ],
    visibility = INTERPRETER,
    deps = [
        ":block",
        ":family",
        ":observer",
        "//runtime:format",
        "//runtime:result",
        "//sim/ptx:module",
    ],
)

mgpu_cc_test(
    name = "memory_test",
    srcs = ["memory_test.cc"],
    deps = [
        "//runtime:format",
        "//sim/exec/testing:harness",
        "//sim/exec/testing:snippet",
    ],
)
