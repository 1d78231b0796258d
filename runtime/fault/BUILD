load("//bazel:cc.bzl", "mgpu_cc_library")

package(default_visibility = ["//bazel/layers:above_backends"])

mgpu_cc_library(
    name = "faulty_backend",
    srcs = ["faulty_backend.cc"],
    hdrs = ["faulty_backend.h"],
    deps = [
        "//runtime:backend",
        "//runtime:options",
    ],
)
