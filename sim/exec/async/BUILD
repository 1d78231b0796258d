load("//bazel:cc.bzl", "mgpu_cc_library")

mgpu_cc_library(
    name = "tensor_map",
    srcs = ["tensor_map.cc"],
    hdrs = ["tensor_map.h"],
    visibility = ["//sim:__subpackages__"],
    deps = [
        "//runtime:backend",
        "//runtime:format",
        "//runtime:result",
    ],
)
