load("//bazel:cc.bzl", "mgpu_cc_library", "mgpu_cc_test")

mgpu_cc_library(
    name = "wording",
    srcs = ["wording.cc"],
    hdrs = ["wording.h"],
    deps = [
        "//runtime:call",
        "//runtime:finding",
        "//runtime:format",
        "//runtime:result",
        "//runtime/report:place",
    ],
)

mgpu_cc_library(
    name = "handles",
    srcs = [
        "handles.cc",
        "leaks.cc",
    ],
    hdrs = [
        "handles.h",
        "leaks.h",
    ],
    deps = [
        "//runtime:call",
        "//runtime:finding",
        "//runtime:format",
        "//sim/memory",
    ],
)

mgpu_cc_library(
    name = "buffers",
    srcs = [
        "allocations.cc",
        "transfers.cc",
    ],
    hdrs = [
        "allocations.h",
        "transfers.h",
    ],
    deps = [
        ":wording",
        "//runtime:call",
        "//runtime:finding",
        "//runtime:format",
        "//runtime:options",
        "//runtime:result",
        "//runtime/image:probe",
        "//sim/memory",
        "//sim/stream:scheduler",
        "//sim/stream:streams",
    ],
)

mgpu_cc_library(
    name = "kernels",
    srcs = [
        "cpp_launch.cc",
        "cpp_launch.h",
        "cpp_module.cc",
        "kernel_work.cc",
        "ptx_modules.cc",
    ],
    hdrs = [
        "cpp_module.h",
        "kernel_work.h",
        "module.h",
        "ptx_modules.h",
    ],
    deps = [
        "//runtime:backend",
        "//runtime:call",
        "//runtime:finding",
        "//runtime:format",
        "//runtime:headers",
        "//runtime:options",
        "//runtime:result",
        "//runtime/image",
        "//runtime/image:probe",
        "//sim/exec",
        "//sim/exec:launch_arguments",
        "//sim/exec/core:observer",
        "//sim/memory",
        "//sim/ptx:loader",
        "//sim/stream:scheduler",
    ],
)

mgpu_cc_library(
    name = "simulator",
    srcs = ["simulator.cc"],
    hdrs = ["simulator.h"],
    visibility = ["//:__subpackages__"],
    deps = [
        ":buffers",
        ":handles",
        ":kernels",
        ":wording",
        "//runtime:backend",
        "//runtime:call",
        "//runtime:format",
        "//runtime:result",
        "//runtime:thread_devices",
        "//runtime/registration:registry",
        "//sim/exec/async:tensor_map",
        "//sim/memory",
        "//sim/stream:observer",
        "//sim/stream:plan",
        "//sim/stream:streams",
    ],
)

mgpu_cc_test(
    name = "simulator_test",
    srcs = ["simulator_test.cc"],
    deps = [
        ":simulator",
        "//runtime:collecting_sink",
    ],
)
