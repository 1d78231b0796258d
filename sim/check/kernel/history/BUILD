# The accesses that a later one of the same launch may race with.

load("//bazel:cc.bzl", "mgpu_cc_library", "mgpu_prelude")
load("//sim/check/kernel/history:copts.bzl", "COPTS")

package(default_visibility = ["//bazel/layers:above_checkers"])

mgpu_prelude(
    name = "prelude",
    copts = COPTS,
)

config_setting(
    name = "gcc_x86_64",
    flag_values = {"@bazel_tools//tools/cpp:compiler": "gcc"},
    values = {"cpu": "k8"},
)

mgpu_cc_library(
    name = "history",
    srcs = [
        "access_log.cc",
        "atomic_log.cc",
        "buffer_history.cc",
        "buffer_transfers.cc",
        "byte_marks.cc",
        "cell_owners.cc",
        "first_block.cc",
        "grid_layout.cc",
        "horizon.cc",
        "in_flight.cc",
        "later_accesses.cc",
        "line_history.cc",
        "pattern.cc",
        "pattern_builder.cc",
        "proxy_fences.cc",
        "proxy_history.cc",
        "saved_access.cc",
        "shared_history.cc",
        "shared_writes.cc",
        "visits.cc",
    ],
    hdrs = [
        "access_log.h",
        "atomic_log.h",
        "buffer_history.h",
        "buffer_transfers.h",
        "byte_marks.h",
        "cell_owners.h",
        "first_block.h",
        "grid_layout.h",
        "horizon.h",
        "in_flight.h",
        "later_accesses.h",
        "line_history.h",
        "page_lock.h",
        "pattern.h",
        "pattern_builder.h",
        "proxy_fences.h",
        "proxy_history.h",
        "saved_access.h",
        "shared_history.h",
        "shared_layout.h",
        "shared_writes.h",
        "transfer_batch.h",
        "visits.h",
    ],
    copts = COPTS,
    prelude = "//sim/check/kernel/history:prelude",
    deps = [
        "//runtime/report:output",
        "//sim/check/kernel/synchronization",
        "//sim/check/shadow:byte_set",
        "//sim/check/shadow:page_table",
        "//sim/kernel:observer",
    ],
)
