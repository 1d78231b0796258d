load("//bazel:cc.bzl", "mgpu_cc_binary")

# tools/program/installation.cc knows where `data` lies, here and once installed.
mgpu_cc_binary(
    name = "mgpu",
    data = [
        "//:libmgpu.so",
        "//tools/shims:launcher",
        "//tools/shims:libmgpu_redirect.so",
        "//tools/shims/hooks:libmgpu_hooks.so",
    ],
    visibility = ["//visibility:public"],
    deps = ["//tools/command:main"],
)
