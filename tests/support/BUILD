load("//bazel:cc.bzl", "mgpu_cc_library")

package(default_testonly = True)

mgpu_cc_library(
    name = "gpu",
    srcs = ["gpu.cc"],
    hdrs = ["gpu.h"],
    visibility = [
        "//bench/scale:__pkg__",
        "//tests:__subpackages__",
    ],
    deps = [
        "//:mgpu",
        "//runtime:headers",
    ],
)

mgpu_cc_library(
    name = "process",
    srcs = ["process.cc"],
    hdrs = ["process.h"],
    visibility = ["//tests:__subpackages__"],
    deps = [
        "//runtime:format",
        "//runtime:text",
        "//third_party:gtest",
    ],
)
