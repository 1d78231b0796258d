load("//bazel:cc.bzl", "mgpu_cc_library")

mgpu_cc_library(
    name = "numeric",
    srcs = ["float.cc"],
    hdrs = ["float.h"],
    visibility = ["//:__subpackages__"],
)
