load("//bazel:cc.bzl", "mgpu_cc_library")

package(default_visibility = ["//:__subpackages__"])

mgpu_cc_library(
    name = "faulty_backend",
    srcs = ["faulty_backend.cc"],
    hdrs = ["faulty_backend.h"],
    deps = [
        "//runtime:backend",
        "//runtime:options",
    ],
)
