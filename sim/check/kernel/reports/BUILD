# From a launch's conflicts to its findings.

load("//bazel:cc.bzl", "mgpu_cc_library")

package(default_visibility = ["//bazel/layers:above_checkers"])

mgpu_cc_library(
    name = "reports",
    srcs = [
        "async_wording.cc",
        "bug_list.cc",
        "order_advice.cc",
        "unwritten_list.cc",
        "wording.cc",
    ],
    hdrs = [
        "async_wording.h",
        "bug_list.h",
        "order_advice.h",
        "unwritten_list.h",
        "wording.h",
    ],
    deps = [
        "//runtime:call",
        "//runtime:finding",
        "//runtime:result",
        "//sim/check/kernel/history",
        "//sim/check/kernel/synchronization",
        "//sim/check/shadow:byte_set",
        "//sim/check/shadow:footprint",
        "//sim/kernel:observer",
        "//sim/memory",
        "//support:format",
        "//support:text",
    ],
)
