load("//bazel:cc.bzl", "mgpu_cc_library", "mgpu_cc_test")

# What a module holds and how to lower it. Runs no tool.
mgpu_cc_library(
    name = "ir",
    srcs = [
        "generic_ir.cc",
        "index_checks.cc",
        "known_sizes.cc",
        "pipeline.cc",
        "rewrite.cc",
        "survey.cc",
    ],
    hdrs = [
        "generic_ir.h",
        "index_checks.h",
        "known_sizes.h",
        "pipeline.h",
        "rewrite.h",
        "survey.h",
    ],
    visibility = ["//tools:__subpackages__"],
    deps = [
        "//runtime:result",
        "//runtime/image:portable_name",
        "//support:format",
        "//support:number",
        "//support:text",
        "//tools/process",
    ],
)

# Drives the installed MLIR and LLVM.
mgpu_cc_library(
    name = "mlir",
    srcs = [
        "compile.cc",
        "lower.cc",
        "toolchain.cc",
    ],
    hdrs = [
        "compile.h",
        "lower.h",
        "toolchain.h",
    ],
    visibility = ["//tools:__subpackages__"],
    deps = [
        ":ir",
        "//runtime:result",
        "//support:file",
        "//support:number",
        "//support:text",
        "//tools/process",
    ],
)

mgpu_cc_test(
    name = "ir_test",
    srcs = ["ir_test.cc"],
    deps = [
        ":ir",
        "//support:text",
    ],
)
