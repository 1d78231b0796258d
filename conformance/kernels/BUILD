load("//bazel:cc.bzl", "mgpu_cc_library")

package(default_visibility = [
    "//conformance:__subpackages__",
    "//runtime:__subpackages__",
    "//tests/drivers:__pkg__",
])

mgpu_cc_library(
    name = "kernels",
    hdrs = ["kernels.h"],
)

mgpu_cc_library(
    name = "images",
    srcs = ["images.cc"],
    hdrs = ["images.h"],
    additional_compiler_inputs = [
        "kernels.hipfb",
        "kernels.ptx",
    ],
    local_defines = [
        "MGPU_AMD_PATH=$(location kernels.hipfb)",
        "MGPU_PTX_PATH=$(location kernels.ptx)",
    ],
)
