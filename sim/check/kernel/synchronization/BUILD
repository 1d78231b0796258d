# Happens-before between the threads of one launch.

load("//bazel:cc.bzl", "mgpu_cc_library", "mgpu_cc_test")
load("//sim/check/kernel/history:copts.bzl", "COPTS")

package(default_visibility = ["//bazel/layers:above_checkers"])

mgpu_cc_library(
    name = "synchronization",
    srcs = [
        "block_times.cc",
        "diagnosis.cc",
        "flags.cc",
        "lane_groups.cc",
        "thread_clock.cc",
        "thread_order.cc",
        "wave_meetings.cc",
    ],
    hdrs = [
        "block_times.h",
        "diagnosis.h",
        "event.h",
        "flags.h",
        "lane_groups.h",
        "message.h",
        "thread_clock.h",
        "thread_order.h",
        "wave_meetings.h",
    ],
    copts = COPTS,
    deps = [
        "//runtime/report:output",
        "//sim/check/shadow:byte_set",
        "//sim/kernel:observer",
    ],
)

mgpu_cc_test(
    name = "flags_test",
    srcs = ["flags_test.cc"],
    deps = [":synchronization"],
)

mgpu_cc_test(
    name = "thread_clock_test",
    srcs = ["thread_clock_test.cc"],
    deps = [
        ":synchronization",
        "//sim/kernel:observer",
    ],
)
