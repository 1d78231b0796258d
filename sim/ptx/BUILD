load("//bazel:cc.bzl", "mgpu_cc_library")

PROJECT = ["//:__subpackages__"]

mgpu_cc_library(
    name = "module",
    srcs = [
        "module.cc",
        "type.cc",
    ],
    hdrs = [
        "module.h",
        "type.h",
    ],
    visibility = PROJECT,
    deps = [
        "//runtime:format",
        "//sim/numeric",
    ],
)

mgpu_cc_library(
    name = "loader",
    hdrs = ["loader.h"],
    visibility = PROJECT,
    deps = [
        ":module",
        "//runtime:result",
    ],
)
