load("//bazel:cc.bzl", "mgpu_cc_library", "mgpu_cc_test")

mgpu_cc_library(
    name = "order",
    srcs = [
        "clock.cc",
        "history.cc",
        "messages.cc",
        "messages.h",
        "order_checker.cc",
        "race_reporter.cc",
        "stream_graph.cc",
        "stretches.cc",
        "stretches.h",
        "uninitialized_reads.cc",
    ],
    hdrs = [
        "access.h",
        "clock.h",
        "history.h",
        "order_checker.h",
        "race_reporter.h",
        "range_index.h",
        "stream_graph.h",
        "uninitialized_reads.h",
    ],
    visibility = ["//sim/check:__subpackages__"],
    deps = [
        "//runtime:backend",
        "//runtime:call",
        "//runtime:finding",
        "//runtime:format",
        "//runtime:text",
        "//sim/check/shadow:byte_set",
        "//sim/check/shadow:footprint",
        "//sim/check/shadow:initialized_bytes",
        "//sim/stream:observer",
    ],
)

mgpu_cc_test(
    name = "order_checker_test",
    srcs = ["order_checker_test.cc"],
    deps = [
        ":order",
        "//runtime:collecting_sink",
    ],
)
