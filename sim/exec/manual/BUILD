load("//bazel:cc.bzl", "mgpu_cc_binary", "mgpu_cc_library", "mgpu_cc_test")

mgpu_cc_library(
    name = "table",
    srcs = ["table.cc"],
    hdrs = ["table.h"],
    deps = [
        "//runtime:format",
        "//runtime:result",
        "//runtime:text",
        "//sim/exec:families",
        "//sim/exec/core:family",
    ],
)

mgpu_cc_binary(
    name = "update",
    srcs = ["update.cc"],
    deps = [
        ":table",
        "//runtime:file",
        "//runtime:result",
        "//tools/process",
    ],
)

mgpu_cc_test(
    name = "table_test",
    srcs = ["table_test.cc"],
    data = ["//docs:instructions.md"],
    deps = [
        ":table",
        "//runtime:file",
    ],
)
