# The accesses that a later one of the same launch may race with.

load("//bazel:cc.bzl", "mgpu_cc_library", "mgpu_prelude")
load("//sim/check/kernel/history:copts.bzl", "COPTS")

package(default_visibility = ["//bazel/layers:above_checkers"])

mgpu_prelude(
    name = "prelude",
    copts = COPTS,
)

mgpu_cc_library(
    name = "history",
    srcs = [
        "access_log.cc",
        "buffer_history.cc",
        "buffer_transfers.cc",
        "in_flight.cc",
        "line_history.cc",
        "pattern.cc",
        "pattern_builder.cc",
        "proxy_fences.cc",
        "proxy_history.cc",
        "shared_history.cc",
        "shared_writes.cc",
        "visits.cc",
        "word_owners.cc",
    ],
    hdrs = [
        "access_log.h",
        "buffer_history.h",
        "buffer_transfers.h",
        "in_flight.h",
        "line_history.h",
        "pattern.h",
        "pattern_builder.h",
        "proxy_fences.h",
        "proxy_history.h",
        "shared_history.h",
        "shared_layout.h",
        "shared_writes.h",
        "visits.h",
        "word_owners.h",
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
