load("//bazel:cc.bzl", "mgpu_cc_library")

mgpu_cc_library(
    name = "program",
    hdrs = ["program.h"],
    visibility = ["//tools:__subpackages__"],
    deps = [
        "//runtime:result",
        "//tools/process",
    ],
)

mgpu_cc_library(
    name = "report",
    srcs = ["report.cc"],
    hdrs = ["report.h"],
    # Reports are short, and the JSON library is slow to optimize.
    copts = ["-O0"],
    deps = [
        ":program",
        "//runtime/report:report_file",
        "//support:file",
        "//support:text",
        "//third_party:json",
    ],
)

mgpu_cc_library(
    name = "prepare",
    srcs = [
        "build_file.cc",
        "build_file.h",
        "installation.cc",
        "prepare.cc",
        "spec.cc",
        "stand_ins.cc",
    ],
    hdrs = [
        "installation.h",
        "prepare.h",
        "spec.h",
        "stand_ins.h",
    ],
    visibility = ["//tools:__subpackages__"],
    deps = [
        ":program",
        ":report",
        "//runtime:options",
        "//runtime:result",
        "//runtime/image:portable_name",
        "//runtime/report:output_file",
        "//runtime/report:report_file",
        "//runtime/report:suppressions",
        "//support:elf_file",
        "//support:file",
        "//support:text",
        "//tools/mlir",
        "//tools/process",
    ],
)
