load("//bazel:cc.bzl", "mgpu_cc_library")

package(
    default_testonly = True,
    default_visibility = ["//bazel/layers:above_backends"],
)

mgpu_cc_library(
    name = "result_matchers",
    hdrs = ["result_matchers.h"],
    deps = [
        "//runtime:result",
        "//third_party:gtest",
    ],
)

mgpu_cc_library(
    name = "fake_driver",
    hdrs = ["fake_driver.h"],
    deps = [
        "//runtime:backend",
        "//runtime:headers",
        "//runtime:result",
        "//runtime/driver",
    ],
)
