load("//bazel:cc.bzl", "mgpu_cc_library", "mgpu_cc_test")

mgpu_cc_library(
    name = "diff",
    srcs = [
        "case.cc",
        "diff.cc",
        "file_suite.cc",
        "instruction_suite.cc",
        "operands.cc",
        "operands.h",
        "recording.cc",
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
        "recording.h",
    ],
    visibility = [
        "//conformance/hardware:__pkg__",
        "//tools:__subpackages__",
    ],
    deps = [
        "//runtime:headers",
        "//runtime:result",
        "//runtime/report:output_file",
        "//sim/numeric",
        "//sim/ptx/parse:loader",
        "//sim/ptx/parse:module",
        "//support:file",
        "//support:format",
        "//support:number",
        "//support:random",
        "//support:text",
        "//tools/abi",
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
