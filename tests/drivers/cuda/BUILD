load("//bazel:cc.bzl", "mgpu_cc_binary")
load("//third_party:vendors.bzl", "NEEDS_CUDA_HEADERS")

package(default_visibility = ["//:__subpackages__"])

mgpu_cc_binary(
    name = "libcuda.so.1",
    testonly = True,
    srcs = ["libcuda.cc"],
    copts = ["-O0"],
    linkshared = True,
    target_compatible_with = NEEDS_CUDA_HEADERS,
    deps = [
        "//runtime:backend",
        "//runtime:options",
        "//runtime:result",
        "//sim/ptx/isa/async:tensor_map",
        "//tests/drivers:simulated_device",
        "//third_party:cuda_headers",
    ],
)
