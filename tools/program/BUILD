load("//bazel:cc.bzl", "mgpu_cc_library")

mgpu_cc_library(
    name = "program",
    hdrs = ["program.h"],
    visibility = ["//tools:__subpackages__"],
    deps = [
        "//runtime:result",
        "//tools/process",
    ],
)
