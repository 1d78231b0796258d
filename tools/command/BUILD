load("//bazel:cc.bzl", "mgpu_cc_library")

mgpu_cc_library(
    name = "subcommands",
    srcs = [
        "info.cc",
        "run.cc",
    ],
    hdrs = [
        "info.h",
        "run.h",
    ],
    deps = [
        "//runtime:headers",
        "//runtime:result",
        "//runtime:text",
        "//tools/mlir",
        "//tools/process",
        "//tools/program:prepare",
    ],
)

mgpu_cc_library(
    name = "main",
    srcs = ["main.cc"],
    # CLI11 takes long to optimize, and parses a few words once.
    copts = ["-O0"],
    visibility = ["//tools:__pkg__"],
    deps = [
        ":subcommands",
        "//runtime:options",
        "//runtime:text",
        "//third_party:cli11",
        "//tools/process",
        "//tools/program:prepare",
    ],
    alwayslink = True,
)
