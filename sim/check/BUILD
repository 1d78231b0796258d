load("//bazel:cc.bzl", "mgpu_cc_library")

package(default_visibility = ["//bazel/layers:above_checkers"])

mgpu_cc_library(
    name = "checker",
    srcs = ["checker.cc"],
    hdrs = ["checker.h"],
    deps = [
        "//runtime:backend",
        "//sim/check/host",
        "//sim/check/kernel",
        "//sim/check/order",
        "//sim/check/shadow:initialized_bytes",
        "//sim/stream:observer",
    ],
)
