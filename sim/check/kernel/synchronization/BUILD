# Happens-before between the threads of one launch.

load("//bazel:cc.bzl", "mgpu_cc_library", "mgpu_cc_test")

package(default_visibility = ["//bazel/layers:above_checkers"])

mgpu_cc_library(
    name = "synchronization",
    srcs = [
        "flags.cc",
        "thread_clock.cc",
        "thread_order.cc",
    ],
    hdrs = [
        "event.h",
        "flags.h",
        "thread_clock.h",
        "thread_order.h",
    ],
    deps = [
        "//sim/check/shadow:byte_set",
        "//sim/kernel:observer",
    ],
)

mgpu_cc_test(
    name = "flags_test",
    srcs = ["flags_test.cc"],
    deps = [":synchronization"],
)
