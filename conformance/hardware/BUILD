load("//bazel:cc.bzl", "mgpu_cc_binary", "mgpu_cc_library", "mgpu_cc_test")

package(default_visibility = ["//:__subpackages__"])

mgpu_cc_library(
    name = "inputs",
    srcs = ["inputs.cc"],
    hdrs = ["inputs.h"],
    deps = ["//support:random"],
)

mgpu_cc_library(
    name = "cases",
    srcs = glob(["*cases.cc"]) + ["kernel_text.cc"],
    hdrs = [
        "cases.h",
        "kernel_text.h",
    ],
    # These only make text, so compiling them fast matters more.
    copts = ["-O1"],
    deps = [
        ":inputs",
        "//sim/ptx/parse:module",
        "//support:file",
        "//support:format",
        "//tools/diff",
    ],
)

mgpu_cc_binary(
    name = "record",
    srcs = ["record_main.cc"],
    deps = [
        ":cases",
        "//runtime:finding",
        "//runtime:result",
        "//runtime/report:output_file",
        "//tools/diff",
        "//tools/process",
    ],
)

mgpu_cc_test(
    name = "hardware_test",
    size = "medium",
    srcs = ["hardware_test.cc"],
    data = glob(["kernels/builds/*"]) + [
        "h200.txt",
        "//:libmgpu.so",
    ],
    shard_count = 4,
    deps = [
        ":cases",
        "//runtime:result",
        "//support:file",
        "//tools/diff",
        "//tools/process",
    ],
)

exports_files(["h200.txt"])
