load("//bazel:cc.bzl", "mgpu_cc_library")

mgpu_cc_library(
    name = "inputs",
    srcs = ["inputs.cc"],
    hdrs = ["inputs.h"],
    visibility = ["//sim/exec/matrix:__pkg__"],
)
