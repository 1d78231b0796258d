# From a launch's conflicts to its findings.

load("//bazel:cc.bzl", "mgpu_cc_library")

package(default_visibility = ["//bazel/layers:above_checkers"])

mgpu_cc_library(
    name = "reports",
    srcs = [
        "bug_list.cc",
        "wording.cc",
    ],
    hdrs = [
        "bug_list.h",
        "wording.h",
    ],
    deps = [
        "//runtime:call",
        "//runtime:finding",
        "//runtime:result",
        "//sim/check/kernel/history",
        "//sim/check/kernel/synchronization",
        "//sim/kernel:observer",
        "//sim/memory",
        "//support:format",
        "//support:text",
    ],
)
