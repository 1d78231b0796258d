# The simulated device.

load("//bazel:cc.bzl", "mgpu_cc_library")

package(default_visibility = ["//bazel/layers:above_device"])

mgpu_cc_library(
    name = "device",
    srcs = [
        "allocations.cc",
        "device.cc",
        "kernel_work.cc",
        "transfers.cc",
    ],
    hdrs = [
        "device.h",
        "profile.h",
    ],
    deps = [
        ":chips",
        "//runtime:backend",
        "//runtime:call",
        "//runtime:options",
        "//runtime:result",
        "//sim/cpp",
        "//sim/kernel:module",
        "//sim/kernel:observer",
        "//sim/machine",
        "//sim/memory",
        "//sim/ptx",
        "//sim/stream:observer",
        "//sim/stream:plan",
        "//sim/stream:scheduler",
        "//sim/stream:streams",
        "//support:format",
        "//support:probe",
    ],
)

mgpu_cc_library(
    name = "chips",
    hdrs = ["chips.h"],
    visibility = [
        "//bazel/layers:above_device",
        # Their tests take a real chip.
        "//sim/check/kernel:__pkg__",
        "//sim/ptx/testing:__pkg__",
    ],
    deps = ["//sim/kernel:observer"],
)
