load("//bazel:cc.bzl", "mgpu_cc_library")

package(
    default_testonly = True,
    default_visibility = ["//runtime:__subpackages__"],
)

mgpu_cc_library(
    name = "result_matchers",
    hdrs = ["result_matchers.h"],
    deps = [
        "//runtime:result",
        "//third_party:gtest",
    ],
)
