load("//bazel:cc.bzl", "mgpu_cc_library")
load("//third_party:vendors.bzl", "NEEDS_HIP_HEADERS")

mgpu_cc_library(
    name = "hip",
    srcs = ["hip_left_out.cc"] if NEEDS_HIP_HEADERS else [
        "hip_api.cc",
        "hip_api.h",
        "hip_backend.cc",
    ],
    hdrs = ["hip_backend.h"],
    visibility = ["//:__subpackages__"],
    deps = [
        "//runtime:backend",
        "//runtime:format",
        "//runtime:headers",
        "//runtime:result",
        "//runtime/driver",
        "//runtime/driver:driver_backend",
        "//runtime/driver:shared_library",
        "//third_party:hip_headers",
    ],
)
