load("//bazel:cc.bzl", "mgpu_cc_library", "mgpu_cc_test")
load("//sim/exec/core:copts.bzl", "HOT_COPTS")

mgpu_cc_library(
    name = "atomic_rules",
    srcs = ["atomic_rules.cc"],
    hdrs = ["atomic_rules.h"],
    visibility = ["//sim/exec/async:__pkg__"],
    deps = [
        "//sim/numeric",
        "//sim/ptx:module",
    ],
)

mgpu_cc_library(
    name = "simt",
    srcs = [
        "atomic.cc",
        "atomic.h",
        "barrier.cc",
        "call.cc",
        "cluster.cc",
        "control.cc",
        "control.h",
        "load_store.cc",
        "modifiers.cc",
        "modifiers.h",
        "move.cc",
        "padded_load.cc",
        "padded_load.h",
        "printf.cc",
        "printf.h",
        "stack.cc",
        "stack.h",
        "system_calls.cc",
        "warp.cc",
        "widened_atomic.cc",
    ],
    hdrs = [
        "call.h",
        "families.h",
        "widened_atomic.h",
    ],
    copts = HOT_COPTS,
    prelude = "//sim/exec/core:hot_prelude",
    visibility = ["//sim/exec:__subpackages__"],
    deps = [
        ":atomic_rules",
        "//runtime:format",
        "//sim/exec/core:block",
        "//sim/exec/core:decoder",
        "//sim/exec/core:family",
        "//sim/exec/core:observer",
        "//sim/memory",
        "//sim/numeric",
        "//sim/ptx:module",
    ],
)

mgpu_cc_test(
    name = "simt_test",
    srcs = [
        "control_test.cc",
        "operand_test.cc",
        "synchronization_test.cc",
    ],
    deps = [
        "//sim/exec/testing:harness",
        "//sim/exec/testing:snippet",
    ],
)
