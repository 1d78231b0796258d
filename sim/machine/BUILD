# Runs the blocks of a launch.

load("//bazel:cc.bzl", "mgpu_cc_library", "mgpu_cc_test", "mgpu_prelude")
load("//sim/machine:copts.bzl", "HOT_COPTS")

package(default_visibility = ["//bazel/layers:above_machine"])

mgpu_prelude(
    name = "hot_prelude",
    copts = HOT_COPTS,
)

config_setting(
    name = "x86_64",
    values = {"cpu": "k8"},
)

mgpu_cc_library(
    name = "block",
    srcs = [
        "access_walk.cc",
        "block.cc",
        "flow.cc",
        "memory.cc",
        "scalar_call.cc",
        "shape.cc",
        "undefined/accesses.cc",
        "undefined/memory_shadow.cc",
        "undefined/rehearsal.cc",
        "undefined/tracker.cc",
        "undefined/uses.cc",
        "wave_rendezvous.cc",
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
        "memory.h",
        "op.h",
        "registers.h",
        "scalar_call.h",
        "shape.h",
        "undefined/memory_shadow.h",
        "undefined/register_shadow.h",
        "undefined/rehearsal.h",
        "undefined/tracker.h",
        "undefined/uses.h",
        "undefined/value.h",
        "vector_ops.h",
        "wave_rendezvous.h",
        "window_search.h",
    ],
    copts = HOT_COPTS,
    prelude = "//sim/machine:hot_prelude",
    deps = [
        "//runtime:call",
        "//runtime:finding",
        "//runtime:options",
        "//runtime:result",
        "//sim/kernel:launch_arguments",
        "//sim/kernel:observer",
        "//sim/memory",
        "//support:format",
        "//support:random",
    ],
)

mgpu_cc_library(
    name = "help_policy",
    srcs = ["help_policy.cc"],
    hdrs = ["help_policy.h"],
)

mgpu_cc_test(
    name = "help_policy_test",
    srcs = ["help_policy_test.cc"],
    deps = [":help_policy"],
)

mgpu_cc_library(
    name = "worker_pool",
    srcs = ["worker_pool.cc"],
    hdrs = ["worker_pool.h"],
    linkopts = ["-pthread"],
    deps = ["//runtime/report:boundary"],
)

mgpu_cc_library(
    name = "machine",
    srcs = [
        "cluster.cc",
        "cluster.h",
        "grid.cc",
        "grid.h",
        "machine.cc",
    ],
    hdrs = ["machine.h"],
    copts = HOT_COPTS,
    prelude = "//sim/machine:hot_prelude",
    deps = [
        ":block",
        ":help_policy",
        ":worker_pool",
        "//runtime:backend",
        "//runtime:call",
        "//runtime:finding",
        "//runtime:options",
        "//runtime:result",
        "//sim/kernel:launch_arguments",
        "//sim/kernel:module",
        "//sim/kernel:observer",
        "//sim/machine/simd",
        "//sim/memory",
        "//sim/numeric:host_state",
        "//support:format",
        "//support:random",
    ],
)
