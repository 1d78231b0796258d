# Happens-before between the threads of one launch.

load("//bazel:cc.bzl", "mgpu_cc_library", "mgpu_cc_test")

package(default_visibility = ["//bazel/layers:above_checkers"])

mgpu_cc_library(
    name = "synchronization",
    srcs = [
        "diagnosis.cc",
        "flags.cc",
        "thread_clock.cc",
        "thread_order.cc",
        "wave_meetings.cc",
    ],
    hdrs = [
        "diagnosis.h",
        "event.h",
        "flags.h",
        "message.h",
        "thread_clock.h",
        "thread_order.h",
        "wave_meetings.h",
    ],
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
