load("//bazel:cc.bzl", "mgpu_cc_library")

package(
    default_testonly = True,
    default_visibility = ["//:__subpackages__"],
)

mgpu_cc_library(
    name = "gpu",
    srcs = ["gpu.cc"],
    hdrs = ["gpu.h"],
    deps = [
        "//:mgpu",
        "//runtime:headers",
    ],
)

mgpu_cc_library(
    name = "process",
    srcs = ["process.cc"],
    hdrs = ["process.h"],
    deps = [
        "//support:format",
        "//support:text",
        "//third_party:gtest",
        "//third_party:json",
    ],
)
