load("//bazel:cc.bzl", "mgpu_cc_library", "mgpu_cc_test")

package(default_visibility = ["//bazel/layers:above_checkers"])

mgpu_cc_library(
    name = "order",
    srcs = [
        "flag_scopes.cc",
        "history.cc",
        "messages.cc",
        "messages.h",
        "order_checker.cc",
        "race_reporter.cc",
        "stream_clock.cc",
        "stream_graph.cc",
        "thread_order.cc",
        "touch_grid.cc",
        "touch_tree.cc",
        "uninitialized_reads.cc",
        "unwritten_downloads.cc",
    ],
    hdrs = [
        "access.h",
        "flag_scopes.h",
        "history.h",
        "listener.h",
        "order_checker.h",
        "race_reporter.h",
        "range_index.h",
        "stream_clock.h",
        "stream_graph.h",
        "thread_order.h",
        "touch_grid.h",
        "touch_tree.h",
        "uninitialized_reads.h",
        "unwritten_downloads.h",
    ],
    deps = [
        "//runtime:backend",
        "//runtime:call",
        "//runtime:finding",
        "//runtime:thread_clock",
        "//runtime/report:output",
        "//sim/check/kernel",
        "//sim/check/shadow:byte_set",
        "//sim/check/shadow:footprint",
        "//sim/check/shadow:initialized_bytes",
        "//sim/stream:observer",
        "//support:format",
        "//support:random",
        "//support:text",
    ],
)

mgpu_cc_test(
    name = "order_checker_test",
    srcs = [
        "history_test.cc",
        "order_checker_test.cc",
    ],
    deps = [
        ":order",
        "//runtime/testing:collecting_sink",
    ],
)
