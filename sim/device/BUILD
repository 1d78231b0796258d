# The simulated device.

load("//bazel:cc.bzl", "mgpu_cc_library")

package(default_visibility = ["//:__subpackages__"])

mgpu_cc_library(
    name = "device",
    srcs = [
        "allocations.cc",
        "kernel_work.cc",
        "transfers.cc",
    ],
    hdrs = [
        "allocations.h",
        "kernel_work.h",
        "profile.h",
        "transfers.h",
    ],
    deps = [
        "//runtime:backend",
        "//runtime:call",
        "//runtime:finding",
        "//runtime:options",
        "//runtime:result",
        "//sim/kernel:module",
        "//sim/memory",
        "//sim/stream:scheduler",
        "//sim/stream:streams",
        "//support:format",
        "//support:probe",
    ],
)

mgpu_cc_library(
    name = "chips",
    hdrs = ["chips.h"],
    deps = ["//sim/kernel:observer"],
)

mgpu_cc_library(
    name = "front_ends",
    srcs = ["front_ends.cc"],
    hdrs = ["front_ends.h"],
    deps = [
        ":chips",
        "//runtime:backend",
        "//runtime:options",
        "//runtime:result",
        "//sim/cpp",
        "//sim/kernel:module",
        "//sim/machine",
        "//sim/memory",
        "//sim/ptx",
    ],
)
