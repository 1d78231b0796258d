load("//bazel:cc.bzl", "mgpu_cc_library")
load("//bazel:version.bzl", "VERSION")

mgpu_cc_library(
    name = "subcommands",
    srcs = [
        "explore.cc",
        "info.cc",
        "run.cc",
        "test.cc",
    ],
    hdrs = ["subcommands.h"],
    deps = [
        "//runtime:headers",
        "//runtime:options",
        "//runtime:result",
        "//runtime/image:ptxas",
        "//runtime/report:output_file",
        "//support:file",
        "//support:text",
        "//tools/explore",
        "//tools/explore:output",
        "//tools/mlir",
        "//tools/process",
        "//tools/program:prepare",
        "//tools/timeline",
        "//tools/timeline:history",
    ],
)

genrule(
    name = "version_as_string",
    outs = ["version.inc"],
    cmd = """echo '"%s"' >$@""" % VERSION,
)

mgpu_cc_library(
    name = "main",
    srcs = [
        "main.cc",
        "version.inc",
    ],
    # CLI11 takes long to optimize, and parses a few words once.
    copts = ["-O0"],
    visibility = ["//tools:__pkg__"],
    deps = [
        ":subcommands",
        "//runtime:options",
        "//runtime/report:output_file",
        "//third_party:cli11",
        "//tools/diff",
        "//tools/process",
        "//tools/program:prepare",
        "//tools/timeline",
    ],
    alwayslink = True,
)
