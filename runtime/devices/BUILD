load("//bazel:cc.bzl", "mgpu_cc_library", "mgpu_cc_test")

package(default_visibility = ["//bazel/layers:above_runtime"])

mgpu_cc_library(
    name = "thread_devices",
    srcs = ["thread_devices.cc"],
    hdrs = ["thread_devices.h"],
)

mgpu_cc_test(
    name = "thread_devices_test",
    srcs = ["thread_devices_test.cc"],
    deps = [":thread_devices"],
)
