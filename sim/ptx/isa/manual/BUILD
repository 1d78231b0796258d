load("//bazel:cc.bzl", "mgpu_cc_binary", "mgpu_cc_library", "mgpu_cc_test")

package(default_visibility = ["//bazel/layers:above_ptx"])

mgpu_cc_library(
    name = "table",
    srcs = ["table.cc"],
    hdrs = ["table.h"],
    deps = [
        "//runtime:result",
        "//sim/ptx/isa:declarations",
        "//sim/ptx/isa:families",
        "//sim/ptx/lower:family",
        "//support:format",
        "//support:text",
    ],
)

mgpu_cc_binary(
    name = "update",
    srcs = ["update.cc"],
    deps = [
        ":table",
        "//runtime:result",
        "//support:file",
        "//tools/process",
    ],
)

mgpu_cc_test(
    name = "table_test",
    srcs = ["table_test.cc"],
    data = ["//docs:reference/instructions.md"],
    deps = [
        ":table",
        "//support:file",
    ],
)
