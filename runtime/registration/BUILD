# mgpuLaunchKernelRT without a vendor's runtime.

load("//bazel:cc.bzl", "mgpu_cc_library")

package(default_visibility = ["//bazel/layers:above_runtime"])

mgpu_cc_library(
    name = "registry",
    srcs = ["registry.cc"],
    hdrs = ["registry.h"],
    deps = [
        "//runtime:backend",
        "//runtime:headers",
        "//runtime:result",
        "//support:format",
    ],
)

# The part that libmgpu.so exports.
mgpu_cc_library(
    name = "abi",
    srcs = ["registration_abi.cc"],
    deps = [
        ":registry",
        "//runtime:backend",
        "//runtime:headers",
        "//runtime:result",
        "//runtime/abi:entry",
        "//runtime/report:boundary",
        "//support:format",
    ],
    alwayslink = True,
)
