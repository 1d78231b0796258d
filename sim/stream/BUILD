load("//bazel:cc.bzl", "mgpu_cc_library")

package(default_visibility = ["//sim:__pkg__"])

mgpu_cc_library(
    name = "observer",
    srcs = ["observer.cc"],
    hdrs = ["observer.h"],
    visibility = ["//:__subpackages__"],
    deps = [
        "//runtime:backend",
        "//runtime:call",
        "//runtime:format",
        "//sim/memory",
    ],
)
