load("//bazel:cc.bzl", "mgpu_cc_binary")
load("//third_party:vendors.bzl", "NEEDS_CUDA_HEADERS")

mgpu_cc_binary(
    name = "libplain.so",
    srcs = ["plain_wrapper.cc"],
    linkshared = True,
    target_compatible_with = NEEDS_CUDA_HEADERS,
    deps = [
        "//runtime:headers",
        "//third_party:cuda_headers",
    ],
)

mgpu_cc_binary(
    name = "driver",
    srcs = ["driver_bench.cc"],
    args = [
        "$(rootpath :libplain.so)",
        "$(rootpath //:libmgpu.so)",
    ],
    data = [
        ":libplain.so",
        "//:libmgpu.so",
    ],
    linkopts = ["-ldl"],
    deps = [
        "//runtime:headers",
        "//tools/abi",
    ],
)
