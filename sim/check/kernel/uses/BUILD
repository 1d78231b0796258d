# Judges a racing load by its use.

load("//bazel:cc.bzl", "mgpu_cc_library")

package(default_visibility = ["//bazel/layers:above_checkers"])

mgpu_cc_library(
    name = "uses",
    srcs = [
        "block_uses.cc",
        "first_reads.cc",
        "racing_loads.cc",
    ],
    hdrs = [
        "block_uses.h",
        "first_reads.h",
        "passed_gates.h",
        "racing_loads.h",
    ],
    deps = [
        "//sim/check/kernel/reports",
        "//sim/check/kernel/synchronization",
        "//sim/check/shadow:byte_set",
        "//sim/kernel:observer",
        "//sim/kernel:use_graph",
        "//sim/memory",
    ],
)
