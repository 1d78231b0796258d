load("//bazel:cc.bzl", "mgpu_cc_binary")

# tools/program/installation.cc knows where `data` lies, here and once installed.
mgpu_cc_binary(
    name = "mgpu",
    data = [
        "//:libmgpu.so",
        "//sim/check/hooks:libmgpu_hooks.so",
        "//tools/launch:launcher",
        "//tools/launch:libmgpu_redirect.so",
    ],
    visibility = ["//visibility:public"],
    deps = ["//tools/command:main"],
)
