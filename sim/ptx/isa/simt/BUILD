load("//bazel:cc.bzl", "mgpu_cc_library", "mgpu_cc_test")
load("//sim/machine:copts.bzl", "HOT_COPTS")

package(default_visibility = ["//bazel/layers:above_ptx"])

mgpu_cc_library(
    name = "atomic_rules",
    srcs = ["atomic_rules.cc"],
    hdrs = ["atomic_rules.h"],
    deps = [
        "//sim/numeric",
        "//sim/ptx/parse:module",
    ],
)

mgpu_cc_library(
    name = "simt",
    srcs = [
        "aligned_barrier.cc",
        "aligned_barrier.h",
        "atomic.cc",
        "atomic.h",
        "barrier.cc",
        "call.cc",
        "cluster.cc",
        "control.cc",
        "control.h",
        "load_store.cc",
        "move.cc",
        "printf.cc",
        "printf.h",
        "stack.cc",
        "stack.h",
        "system_calls.cc",
        "warp.cc",
        "widened_atomic.cc",
    ],
    hdrs = [
        "barrier.h",
        "call.h",
        "widened_atomic.h",
    ],
    copts = HOT_COPTS,
    prelude = "//sim/machine:hot_prelude",
    deps = [
        ":atomic_rules",
        "//sim/kernel:observer",
        "//sim/machine:block",
        "//sim/machine/passes:ir",
        "//sim/memory",
        "//sim/ptx/isa:declarations",
        "//sim/ptx/lower:decoder",
        "//sim/ptx/lower:family",
        "//sim/ptx/parse:module",
        "//support:format",
        "//support:random",
    ],
)

mgpu_cc_test(
    name = "simt_test",
    srcs = [
        "control_test.cc",
        "divergence_test.cc",
        "operand_test.cc",
        "synchronization_test.cc",
    ],
    deps = [
        "//runtime:finding",
        "//sim/ptx/testing:harness",
        "//sim/ptx/testing:snippet",
    ],
)
