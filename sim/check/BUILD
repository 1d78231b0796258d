load("//bazel:cc.bzl", "mgpu_cc_library")

mgpu_cc_library(
    name = "checker",
    srcs = ["checker.cc"],
    hdrs = ["checker.h"],
    visibility = ["//:__subpackages__"],
    deps = [
        "//runtime:backend",
        "//sim/check/host",
        "//sim/check/kernel",
        "//sim/check/order",
        "//sim/stream:observer",
    ],
)
