# mgpuLaunchKernelRT without a vendor's runtime.

load("//bazel:cc.bzl", "mgpu_cc_library")

mgpu_cc_library(
    name = "registry",
    srcs = ["registry.cc"],
    hdrs = ["registry.h"],
    visibility = ["//:__subpackages__"],
    deps = [
        "//runtime:backend",
        "//runtime:format",
        "//runtime:headers",
        "//runtime:result",
    ],
)

# The part that libmgpu.so exports.
mgpu_cc_library(
    name = "abi",
    srcs = ["registration_abi.cc"],
    visibility = ["//:__subpackages__"],
    deps = [
        ":registry",
        "//runtime:backend",
        "//runtime:boundary",
        "//runtime:format",
        "//runtime:headers",
        "//runtime:result",
        "//runtime/abi:entry",
    ],
    alwayslink = True,
)
