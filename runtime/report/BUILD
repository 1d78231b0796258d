load("//bazel:cc.bzl", "mgpu_cc_library", "mgpu_cc_test")

PROJECT = ["//:__subpackages__"]

mgpu_cc_library(
    name = "output",
    srcs = ["output.cc"],
    hdrs = ["output.h"],
    visibility = PROJECT,
    deps = [
        "//runtime:file",
    ],
)

mgpu_cc_library(
    name = "json_string",
    srcs = ["json_string.cc"],
    hdrs = ["json_string.h"],
    visibility = ["//runtime:__subpackages__"],
    deps = ["//third_party:json"],
)

mgpu_cc_library(
    name = "source_file",
    srcs = ["source_file.cc"],
    hdrs = ["source_file.h"],
    visibility = PROJECT,
    deps = [
        "//runtime:file",
    ],
)

mgpu_cc_library(
    name = "place",
    srcs = [
        "code_object.cc",
        "code_object.h",
        "place.cc",
        "symbolizer_process.cc",
        "symbolizer_process.h",
    ],
    hdrs = ["place.h"],
    visibility = PROJECT,
    deps = [
        "//runtime:call",
        "//runtime:file",
        "//runtime:format",
        "//runtime:number",
        "//runtime:text",
    ],
)

mgpu_cc_library(
    name = "render",
    srcs = ["render.cc"],
    hdrs = ["render.h"],
    visibility = PROJECT,
    deps = [
        ":json_string",
        ":place",
        ":source_file",
        "//runtime:finding",
        "//runtime:format",
        "//runtime:text",
    ],
)

mgpu_cc_library(
    name = "suppressions",
    srcs = ["suppressions.cc"],
    hdrs = ["suppressions.h"],
    visibility = ["//tools/program:__pkg__"],
    deps = [
        "//runtime:finding",
        "//runtime:number",
        "//runtime:result",
        "//runtime:text",
    ],
)

mgpu_cc_library(
    name = "report_file",
    srcs = ["report_file.cc"],
    hdrs = ["report_file.h"],
    visibility = ["//tools/program:__pkg__"],
    deps = [
        "//runtime:file",
        "//runtime:output_file",
        "//runtime:result",
    ],
)

mgpu_cc_library(
    name = "reporter",
    srcs = ["reporter.cc"],
    hdrs = ["reporter.h"],
    visibility = ["//runtime:__subpackages__"],
    deps = [
        ":output",
        ":render",
        ":report_file",
        ":suppressions",
        "//runtime:file",
        "//runtime:finding",
        "//runtime:options",
        "//runtime:result",
        "//runtime:text",
    ],
)

mgpu_cc_test(
    name = "render_test",
    srcs = ["render_test.cc"],
    copts = ["-g1"],
    data = ["render_test.cc"],
    deps = [
        ":render",
        "//runtime:format",
        "//third_party:json",
    ],
)

mgpu_cc_test(
    name = "reporter_test",
    srcs = [
        "reporter_test.cc",
        "suppressions_test.cc",
    ],
    deps = [
        ":reporter",
        ":suppressions",
        "//runtime:file",
        "//runtime:text",
    ],
)
