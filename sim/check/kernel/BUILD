# Finds the races between the threads of one launch.

load("//bazel:cc.bzl", "mgpu_cc_library", "mgpu_cc_test")
load("//sim/check/kernel/history:copts.bzl", "COPTS")

package(default_visibility = ["//bazel/layers:above_checkers"])

mgpu_cc_library(
    name = "kernel",
    srcs = [
        "area.h",
        "block_checker.cc",
        "block_checker.h",
        "block_definedness.cc",
        "block_definedness.h",
        "buffer_state.h",
        "cluster.cc",
        "cluster.h",
        "deferred_reads.h",
        "equal_stores.cc",
        "equal_stores.h",
        "external_order.cc",
        "footprint_recorder.cc",
        "footprint_recorder.h",
        "global_transfers.cc",
        "global_transfers.h",
        "hazard_observer.cc",
        "hazard_observer.h",
        "kernel_checker.cc",
        "launch_state.h",
        "pending_stores.h",
        "streak.h",
        "uniform_stores.h",
    ],
    hdrs = [
        "external_order.h",
        "kernel_checker.h",
    ],
    copts = COPTS,
    prelude = "//sim/check/kernel/history:prelude",
    deps = [
        "//runtime:call",
        "//runtime:finding",
        "//runtime/report:output",
        "//sim/check/kernel/history",
        "//sim/check/kernel/reports",
        "//sim/check/kernel/synchronization",
        "//sim/check/kernel/uses",
        "//sim/check/shadow:byte_set",
        "//sim/check/shadow:byte_set_builder",
        "//sim/check/shadow:footprint",
        "//sim/check/shadow:initialized_bytes",
        "//sim/check/shadow:page_table",
        "//sim/kernel:observer",
        "//sim/memory",
    ],
)

mgpu_cc_library(
    name = "made_up_access",
    testonly = True,
    srcs = ["testing/made_up_access.cc"],
    hdrs = ["testing/made_up_access.h"],
    deps = [
        "//sim/kernel:observer",
        "//sim/memory",
    ],
)

mgpu_cc_library(
    name = "random_trace",
    testonly = True,
    srcs = [
        "testing/naive_model.cc",
        "testing/random_trace.cc",
    ],
    hdrs = [
        "testing/naive_model.h",
        "testing/random_trace.h",
    ],
    deps = [
        ":kernel",
        ":made_up_access",
        "//runtime:finding",
        "//sim/check/kernel/synchronization",
        "//sim/check/shadow:byte_set",
        "//sim/check/shadow:footprint",
        "//sim/kernel:observer",
        "//sim/memory",
    ],
)

mgpu_cc_library(
    name = "checked_run",
    testonly = True,
    srcs = ["testing/checked_run.cc"],
    hdrs = ["testing/checked_run.h"],
    deps = [
        ":kernel",
        "//runtime:backend",
        "//runtime:finding",
        "//runtime/testing:collecting_sink",
        "//sim/check/shadow:footprint",
        "//sim/check/shadow:initialized_bytes",
        "//sim/kernel:observer",
        "//sim/ptx/testing:harness",
    ],
)

mgpu_cc_test(
    name = "model_test",
    srcs = ["model_test.cc"],
    deps = [
        ":random_trace",
        "//runtime:finding",
        "//runtime/testing:collecting_sink",
        "//sim/check/shadow:footprint",
        "//sim/device:chips",
    ],
)

mgpu_cc_test(
    name = "ptx_model_test",
    size = "medium",
    srcs = [
        "ptx_model_test.cc",
        "testing/ptx_model.cc",
        "testing/ptx_model.h",
    ],
    deps = [
        ":kernel",
        ":made_up_access",
        "//runtime:finding",
        "//runtime/testing:collecting_sink",
        "//sim/device:chips",
        "//sim/kernel:observer",
        "//sim/memory",
        "//support:format",
    ],
)

mgpu_cc_test(
    name = "racing_loads_test",
    srcs = ["racing_loads_test.cc"],
    deps = [
        ":checked_run",
        "//runtime:finding",
        "//support:format",
        "//support:random",
    ],
)

mgpu_cc_test(
    name = "regular_accesses_test",
    srcs = ["regular_accesses_test.cc"],
    deps = [
        ":checked_run",
        "//runtime:finding",
        "//sim/check/shadow:byte_set",
        "//sim/check/shadow:footprint",
        "//sim/kernel:observer",
        "//support:format",
        "//support:random",
    ],
)

mgpu_cc_test(
    name = "kernel_test",
    srcs = [
        "async_test.cc",
        "idioms_test.cc",
        "kernel_checker_test.cc",
        "log_test.cc",
        "memory_model_test.cc",
        "unwritten_test.cc",
        "widened_accesses_test.cc",
    ],
    deps = [
        ":checked_run",
        ":kernel",
        "//runtime:finding",
        "//runtime/testing:collecting_sink",
        "//sim/check/kernel/history",
        "//sim/check/kernel/synchronization",
        "//sim/check/shadow:footprint",
        "//sim/device:chips",
        "//sim/memory",
        "//sim/ptx/testing:harness",
        "//support:format",
    ],
)

# A note comes once in a process, so no other test may give it first.
mgpu_cc_test(
    name = "room_test",
    srcs = ["room_test.cc"],
    deps = [
        ":checked_run",
        ":kernel",
        "//sim/check/kernel/history",
        "//sim/check/kernel/synchronization",
        "//sim/device:chips",
        "//sim/memory",
    ],
)

mgpu_cc_test(
    name = "shadow_size_test",
    srcs = ["shadow_size_test.cc"],
    # A sanitizer's own shadow memory would count.
    tags = ["no-sanitizer"],
    deps = [
        ":kernel",
        "//runtime:backend",
        "//runtime/testing:collecting_sink",
        "//sim/check/shadow:footprint",
        "//sim/check/shadow:initialized_bytes",
        "//sim/ptx/testing:harness",
    ],
)
