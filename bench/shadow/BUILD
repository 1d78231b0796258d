load("//bazel:cc.bzl", "mgpu_cc_binary")

mgpu_cc_binary(
    name = "shadow",
    srcs = ["shadow.cc"],
    deps = [
        "//:mgpu",
        "//runtime:headers",
    ],
)
