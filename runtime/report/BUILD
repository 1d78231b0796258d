load("//bazel:cc.bzl", "mgpu_cc_library", "mgpu_cc_test")

package(default_visibility = ["//bazel/layers:above_runtime"])

mgpu_cc_library(
    name = "output",
    srcs = ["output.cc"],
    hdrs = ["output.h"],
    deps = [
        "//support:file",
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
    deps = [
        "//runtime:call",
        "//support:elf_file",
        "//support:file",
        "//support:format",
        "//support:number",
        "//support:text",
    ],
)

mgpu_cc_library(
    name = "render",
    srcs = ["render.cc"],
    hdrs = ["render.h"],
    deps = [
        ":place",
        "//runtime:finding",
        "//support:format",
        "//support:text",
        "//third_party:json",
    ],
)

mgpu_cc_library(
    name = "suppressions",
    srcs = ["suppressions.cc"],
    hdrs = ["suppressions.h"],
    deps = [
        "//runtime:finding",
        "//runtime:result",
        "//runtime/image:portable_name",
        "//support:number",
        "//support:text",
    ],
)

mgpu_cc_library(
    name = "report_file",
    srcs = ["report_file.cc"],
    hdrs = ["report_file.h"],
    deps = [
        ":output_file",
        "//runtime:result",
        "//support:file",
    ],
)

mgpu_cc_library(
    name = "reporter",
    srcs = ["reporter.cc"],
    hdrs = ["reporter.h"],
    deps = [
        ":output",
        ":render",
        ":report_file",
        ":suppressions",
        "//runtime:finding",
        "//runtime:options",
        "//runtime:result",
        "//support:file",
        "//support:text",
    ],
)

mgpu_cc_test(
    name = "render_test",
    srcs = ["render_test.cc"],
    copts = ["-g1"],
    data = ["render_test.cc"],
    deps = [
        ":render",
        "//support:format",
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
        "//support:file",
        "//support:text",
    ],
)

mgpu_cc_library(
    name = "output_file",
    srcs = ["output_file.cc"],
    hdrs = ["output_file.h"],
    deps = [
        "//runtime:options",
        "//runtime:result",
        "//support:file",
        "//support:text",
    ],
)

mgpu_cc_test(
    name = "output_file_test",
    srcs = ["output_file_test.cc"],
    deps = [
        ":output_file",
        "//support:file",
    ],
)

mgpu_cc_library(
    name = "boundary",
    srcs = ["boundary.cc"],
    hdrs = ["boundary.h"],
    deps = [
        ":output",
        "//runtime:finding",
    ],
)
