load("//bazel:cc.bzl", "mgpu_cc_library", "mgpu_cc_test")

package(default_visibility = ["//conformance:__subpackages__"])

mgpu_cc_library(
    name = "litmus",
    srcs = [
        "generate.cc",
        "list.cc",
    ],
    hdrs = ["litmus.h"],
)

mgpu_cc_library(
    name = "runner",
    srcs = ["runner.cc"],
    hdrs = ["runner.h"],
    deps = [
        ":litmus",
        "//conformance/harness:program",
        "//conformance/kernels",
        "//runtime:headers",
    ],
)

mgpu_cc_test(
    name = "litmus_test",
    srcs = ["litmus_test.cc"],
    deps = [":litmus"],
)
