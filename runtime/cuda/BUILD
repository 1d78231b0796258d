load("//bazel:cc.bzl", "mgpu_cc_library")
load("//third_party:vendors.bzl", "NEEDS_CUDA_HEADERS")

mgpu_cc_library(
    name = "cuda",
    srcs = ["cuda_left_out.cc"] if NEEDS_CUDA_HEADERS else [
        "cuda_api.cc",
        "cuda_api.h",
        "cuda_backend.cc",
    ],
    hdrs = ["cuda_backend.h"],
    visibility = ["//:__subpackages__"],
    deps = [
        "//runtime:backend",
        "//runtime:format",
        "//runtime:headers",
        "//runtime:result",
        "//runtime:text",
        "//runtime/driver",
        "//runtime/driver:driver_backend",
        "//runtime/driver:program_symbols",
        "//runtime/driver:shared_library",
        "//third_party:cuda_headers",
    ],
)
