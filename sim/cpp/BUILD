# The front end for C++ functions as kernels.

load("//bazel:cc.bzl", "mgpu_cc_library")

package(default_visibility = ["//bazel/layers:above_front_ends"])

mgpu_cc_library(
    name = "cpp",
    srcs = [
        "cpp_launch.cc",
        "cpp_launch.h",
        "front_end.cc",
    ],
    hdrs = ["front_end.h"],
    deps = [
        "//runtime:backend",
        "//runtime:call",
        "//runtime:headers",
        "//runtime:result",
        "//sim/kernel:launch_arguments",
        "//sim/kernel:module",
        "//sim/kernel:observer",
        "//sim/memory",
        "//support:format",
        "//support:probed_memory",
    ],
)
