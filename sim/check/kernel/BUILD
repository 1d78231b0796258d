load("//bazel:cc.bzl", "mgpu_cc_library", "mgpu_cc_test", "mgpu_prelude")

# Copying a small struct with wide loads just after it was built stalls the processor.
COPTS = ["-fno-tree-slp-vectorize"]

mgpu_prelude(
    name = "prelude",
    copts = COPTS,
)

mgpu_cc_library(
    name = "event",
    hdrs = ["event.h"],
    visibility = [":__subpackages__"],
    deps = ["//sim/check/shadow:byte_set"],
)

mgpu_cc_library(
    name = "pattern",
    srcs = [
        "access_log.cc",
        "pattern.cc",
        "pattern_builder.cc",
    ],
    hdrs = [
        "access_log.h",
        "pattern.h",
        "pattern_builder.h",
    ],
    copts = COPTS,
    prelude = ":prelude",
    deps = [
        ":event",
        "//sim/check/shadow:byte_set",
        "//sim/check/shadow:page_table",
        "//sim/exec/core:observer",
    ],
)

mgpu_cc_library(
    name = "order",
    srcs = [
        "clock.cc",
        "flags.cc",
        "thread_order.cc",
    ],
    hdrs = [
        "clock.h",
        "flags.h",
        "thread_order.h",
    ],
    deps = [
        ":event",
        "//sim/check/shadow:byte_set",
        "//sim/exec/core:observer",
    ],
)

mgpu_cc_library(
    name = "line_history",
    srcs = ["line_history.cc"],
    hdrs = ["line_history.h"],
    copts = COPTS,
    prelude = ":prelude",
    deps = [
        ":event",
        ":order",
        "//sim/check/shadow:page_table",
    ],
)

mgpu_cc_library(
    name = "buffers",
    srcs = [
        "buffer_history.cc",
        "buffer_state.cc",
        "footprint_recorder.cc",
    ],
    hdrs = [
        "buffer_history.h",
        "buffer_state.h",
        "footprint_recorder.h",
    ],
    copts = COPTS,
    prelude = ":prelude",
    deps = [
        ":event",
        ":line_history",
        ":order",
        ":pattern",
        "//sim/check/shadow:byte_set",
        "//sim/check/shadow:byte_set_builder",
        "//sim/check/shadow:footprint",
        "//sim/check/shadow:initialized_bytes",
        "//sim/check/shadow:page_table",
        "//sim/memory",
    ],
)

mgpu_cc_library(
    name = "cluster",
    srcs = [
        "cluster.cc",
        "in_flight.cc",
        "shared_history.cc",
        "shared_writes.cc",
        "word_owners.cc",
    ],
    hdrs = [
        "cluster.h",
        "in_flight.h",
        "shared_history.h",
        "shared_layout.h",
        "shared_writes.h",
        "word_owners.h",
    ],
    copts = COPTS,
    prelude = ":prelude",
    deps = [
        ":event",
        ":line_history",
        ":order",
        ":pattern",
        "//sim/check/shadow:byte_set",
        "//sim/check/shadow:page_table",
        "//sim/exec/core:observer",
    ],
)

mgpu_cc_library(
    name = "equal_stores",
    srcs = [
        "store_gate.cc",
        "stored_values.cc",
    ],
    hdrs = [
        "store_gate.h",
        "stored_values.h",
    ],
    deps = [
        ":event",
        ":pattern",
        "//sim/exec/core:observer",
    ],
)

mgpu_cc_library(
    name = "bug_list",
    srcs = [
        "bug_list.cc",
        "wording.cc",
    ],
    hdrs = [
        "bug_list.h",
        "wording.h",
    ],
    deps = [
        ":cluster",
        ":event",
        "//runtime:call",
        "//runtime:finding",
        "//runtime:format",
        "//runtime:result",
        "//runtime:text",
        "//sim/exec/core:observer",
        "//sim/memory",
    ],
)

mgpu_cc_library(
    name = "kernel",
    srcs = [
        "block_checker.cc",
        "block_checker.h",
        "kernel_checker.cc",
        "launch_state.h",
        "relay.cc",
        "relay.h",
    ],
    hdrs = ["kernel_checker.h"],
    copts = COPTS,
    prelude = ":prelude",
    visibility = [
        "//sim/check:__subpackages__",
        "//sim/fuzz:__pkg__",
    ],
    deps = [
        ":buffers",
        ":bug_list",
        ":cluster",
        ":equal_stores",
        ":event",
        ":order",
        ":pattern",
        "//runtime:call",
        "//runtime:finding",
        "//sim/check/shadow:footprint",
        "//sim/check/shadow:page_table",
        "//sim/exec/core:observer",
        "//sim/memory",
    ],
)

mgpu_cc_library(
    name = "made_up_access",
    testonly = True,
    srcs = ["testing/made_up_access.cc"],
    hdrs = ["testing/made_up_access.h"],
    deps = [
        "//sim/exec/core:observer",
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
        ":event",
        ":kernel",
        ":made_up_access",
        "//runtime:finding",
        "//sim/check/shadow:byte_set",
        "//sim/check/shadow:footprint",
        "//sim/exec/core:observer",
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
        "//runtime:collecting_sink",
        "//runtime:finding",
        "//sim/check/shadow:footprint",
        "//sim/check/shadow:initialized_bytes",
        "//sim/exec/testing:harness",
    ],
)

mgpu_cc_test(
    name = "model_test",
    srcs = ["model_test.cc"],
    deps = [
        ":random_trace",
        "//runtime:collecting_sink",
        "//runtime:finding",
        "//sim/check/shadow:footprint",
    ],
)

mgpu_cc_test(
    name = "kernel_test",
    srcs = [
        "flags_test.cc",
        "idioms_test.cc",
        "kernel_checker_test.cc",
        "widened_accesses_test.cc",
    ],
    deps = [
        ":checked_run",
        ":kernel",
        ":order",
        "//runtime:finding",
        "//sim/check/shadow:footprint",
    ],
)
