load("//bazel:cc.bzl", "mgpu_cc_library", "mgpu_cc_test")

package(default_visibility = [
    "//bazel/layers:above_seam",
    "//bazel/layers:outside_the_library",
])

mgpu_cc_library(
    name = "numeric",
    srcs = ["float.cc"],
    hdrs = ["float.h"],
)

mgpu_cc_library(
    name = "host_state",
    hdrs = ["host_state.h"],
)

mgpu_cc_test(
    name = "float_test",
    srcs = ["float_test.cc"],
    copts = ["-frounding-math"],
    deps = [":numeric"],
)
