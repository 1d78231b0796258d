load("//bazel:cc.bzl", "mgpu_cc_library", "mgpu_cc_test")

mgpu_cc_library(
    name = "diff",
    srcs = [
        "case.cc",
        "diff.cc",
        "file_suite.cc",
        "instruction_suite.cc",
        "library.cc",
        "library.h",
        "live_side.h",
        "operands.cc",
        "operands.h",
        "recording.cc",
        "recording.h",
        "side.cc",
        "side.h",
        "spellings.cc",
        "spellings.h",
    ],
    hdrs = [
        "case.h",
        "diff.h",
        "file_suite.h",
        "instruction_suite.h",
        "suite.h",
    ],
    visibility = ["//tools:__subpackages__"],
    deps = [
        "//runtime:headers",
        "//runtime:output_file",
        "//runtime:result",
        "//sim/numeric",
        "//sim/ptx/parse:loader",
        "//sim/ptx/parse:module",
        "//support:file",
        "//support:format",
        "//support:number",
        "//support:shared_library",
        "//support:text",
        "//tools/process",
    ],
)

mgpu_cc_test(
    name = "diff_test",
    srcs = [
        "case_test.cc",
        "diff_test.cc",
    ],
    data = [
        "//:libmgpu.so",
        "//conformance/hardware:h200.txt",
    ],
    deps = [
        ":diff",
        "//sim/ptx/parse:module",
        "//support:file",
        "//tools/process",
    ],
)
