# The front doors of the simulated device.

load("//bazel:cc.bzl", "mgpu_cc_library", "mgpu_cc_test")

package(default_visibility = ["//bazel/layers:top"])

mgpu_cc_library(
    name = "handles",
    srcs = ["handles.cc"],
    hdrs = ["handles.h"],
    deps = [
        "//runtime:call",
        "//runtime:result",
        "//sim/kernel:module",
        "//sim/stream:scheduler",
        "//sim/stream:streams",
        "//support:format",
    ],
)

mgpu_cc_library(
    name = "simulator",
    srcs = [
        "leaks.cc",
        "leaks.h",
        "simulator.cc",
    ],
    hdrs = ["simulator.h"],
    visibility = [
        "//bazel/layers:top",
        "//tools/explore:__pkg__",  # For its test.
    ],
    deps = [
        ":handles",
        "//runtime:backend",
        "//runtime:finding",
        "//runtime:result",
        "//runtime/devices:thread_devices",
        "//runtime/registration:registry",
        "//sim/device",
        "//sim/memory",
        "//sim/ptx/isa/async:tensor_map",
        "//sim/stream:observer",
        "//support:format",
    ],
)

mgpu_cc_test(
    name = "simulator_test",
    srcs = ["simulator_test.cc"],
    deps = [
        ":simulator",
        "//runtime/testing:collecting_sink",
    ],
)

mgpu_cc_test(
    name = "chip_test",
    srcs = ["chip_test.cc"],
    deps = [
        ":simulator",
        "//runtime/image:ptxas",
        "//runtime/testing:collecting_sink",
        "//support:file",
        "//support:format",
    ],
)
