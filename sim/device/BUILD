# The simulated device.

load("//bazel:cc.bzl", "mgpu_cc_library")

package(default_visibility = ["//:__subpackages__"])

mgpu_cc_library(
    name = "wording",
    srcs = ["wording.cc"],
    hdrs = ["wording.h"],
    deps = [
        "//runtime:call",
        "//runtime:finding",
        "//runtime:result",
        "//runtime/report:place",
        "//support:format",
    ],
)

mgpu_cc_library(
    name = "device",
    srcs = [
        "allocations.cc",
        "kernel_work.cc",
        "leaks.cc",
        "transfers.cc",
    ],
    hdrs = [
        "allocations.h",
        "kernel_work.h",
        "leaks.h",
        "transfers.h",
    ],
    deps = [
        ":wording",
        "//runtime:backend",
        "//runtime:call",
        "//runtime:finding",
        "//runtime:options",
        "//runtime:result",
        "//sim/api:handles",
        "//sim/kernel:module",
        "//sim/memory",
        "//sim/ptx:program",
        "//sim/stream:scheduler",
        "//sim/stream:streams",
        "//support:format",
        "//support:probe",
    ],
)
