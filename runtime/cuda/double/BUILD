load("//bazel:cc.bzl", "mgpu_cc_binary")
load("//third_party:vendors.bzl", "NEEDS_CUDA_HEADERS")

mgpu_cc_binary(
    name = "libcuda.so.1",
    testonly = True,
    srcs = ["libcuda.cc"],
    copts = ["-O0"],
    linkshared = True,
    target_compatible_with = NEEDS_CUDA_HEADERS,
    visibility = [
        "//runtime/cuda:__pkg__",
        "//runtime/driver:__pkg__",
        "//tools/end_to_end:__pkg__",
    ],
    deps = [
        "//runtime:backend",
        "//runtime:headers",
        "//runtime:options",
        "//runtime:result",
        "//runtime/driver/testing:simulated_device",
        "//third_party:cuda_headers",
    ],
)
