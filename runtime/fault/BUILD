load("//bazel:cc.bzl", "mgpu_cc_library")

mgpu_cc_library(
    name = "faulty_backend",
    srcs = ["faulty_backend.cc"],
    hdrs = ["faulty_backend.h"],
    visibility = ["//runtime:__subpackages__"],
    deps = [
        "//runtime:backend",
        "//runtime:options",
    ],
)
