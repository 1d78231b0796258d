load("//bazel:cc.bzl", "mgpu_cc_library", "mgpu_cc_test")
load("//third_party:vendors.bzl", "NEEDS_CUDA_HEADERS")

mgpu_cc_library(
    name = "api",
    srcs = ["cuda_api.cc"],
    hdrs = ["cuda_api.h"],
    target_compatible_with = NEEDS_CUDA_HEADERS,
    deps = [
        "//runtime:result",
        "//runtime/driver:shared_library",
        "//third_party:cuda_headers",
    ],
)

mgpu_cc_library(
    name = "cuda",
    srcs = ["cuda_left_out.cc" if NEEDS_CUDA_HEADERS else "cuda_backend.cc"],
    hdrs = ["cuda_backend.h"],
    visibility = ["//:__subpackages__"],
    deps = [
        "//runtime:backend",
        "//runtime:result",
    ] + ([] if NEEDS_CUDA_HEADERS else [
        ":api",
        "//runtime:format",
        "//runtime:headers",
        "//runtime:text",
        "//runtime/driver",
        "//runtime/driver:driver_backend",
        "//runtime/driver:program_symbols",
        "//third_party:cuda_headers",
    ]),
)

mgpu_cc_test(
    name = "cuda_backend_test",
    srcs = ["cuda_backend_test.cc"],
    tags = ["manual"],
    deps = [
        ":api",
        ":cuda",
        "//runtime:backend",
        "//runtime:collecting_sink",
        "//runtime:headers",
        "//runtime:options",
        "//runtime:result",
        "//runtime/driver:shared_library",
        "//runtime/driver/testing:result_matchers",
        "//third_party:cuda_headers",
    ],
)
