load("//bazel:cc.bzl", "mgpu_cc_library")

mgpu_cc_library(
    name = "abi",
    srcs = ["abi.cc"],
    hdrs = ["abi.h"],
    linkopts = ["-ldl"],
    visibility = ["//:__subpackages__"],
    deps = [
        "//runtime:headers",
        "//runtime:result",
    ],
)
