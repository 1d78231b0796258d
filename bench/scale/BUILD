load("//bazel:cc.bzl", "mgpu_cc_binary")

mgpu_cc_binary(
    name = "scale",
    testonly = True,
    srcs = ["scale.cc"],
    deps = [
        "//tests/support:gpu",
        "//tools/process",
    ],
)
