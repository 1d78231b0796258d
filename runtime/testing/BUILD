load("//bazel:cc.bzl", "mgpu_cc_library")

package(default_visibility = ["//bazel/layers:above_runtime"])

mgpu_cc_library(
    name = "collecting_sink",
    testonly = True,
    hdrs = ["collecting_sink.h"],
    deps = ["//runtime:finding"],
)
