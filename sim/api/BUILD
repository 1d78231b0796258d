# The front doors of the simulated device.

load("//bazel:cc.bzl", "mgpu_cc_library", "mgpu_cc_test")

package(default_visibility = ["//:__subpackages__"])

mgpu_cc_library(
    name = "handles",
    srcs = ["handles.cc"],
    hdrs = ["handles.h"],
    deps = [
        "//runtime:call",
        "//runtime:finding",
        "//runtime:result",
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
    deps = [
        ":handles",
        "//runtime:backend",
        "//runtime:call",
        "//runtime:finding",
        "//runtime:result",
        "//runtime/devices:thread_devices",
        "//runtime/registration:registry",
        "//sim/cpp",
        "//sim/device",
        "//sim/device:front_ends",
        "//sim/kernel:module",
        "//sim/memory",
        "//sim/ptx",
        "//sim/ptx/isa/async:tensor_map",
        "//sim/stream:observer",
        "//sim/stream:plan",
        "//sim/stream:streams",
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
