load("//bazel:cc.bzl", "mgpu_cc_library", "mgpu_cc_test")

mgpu_cc_library(
    name = "trace_file",
    srcs = ["trace_file.cc"],
    hdrs = ["trace_file.h"],
    visibility = [
        "//runtime:__subpackages__",
        "//tools/timeline:__pkg__",
    ],
    deps = [
        "//runtime:file",
        "//runtime:output_file",
        "//runtime:result",
        "//runtime/report:output",
    ],
)

mgpu_cc_library(
    name = "trace",
    srcs = [
        "trace.cc",
        "tracing_backend.cc",
    ],
    hdrs = [
        "trace.h",
        "tracing_backend.h",
    ],
    visibility = ["//runtime:__subpackages__"],
    deps = [
        ":trace_file",
        "//runtime:backend",
        "//runtime:call",
        "//runtime:finding",
        "//runtime:format",
        "//runtime:text",
        "//runtime:thread_devices",
        "//runtime/report:json_string",
        "//runtime/report:place",
        "//runtime/report:render",
    ],
)

mgpu_cc_test(
    name = "trace_test",
    srcs = ["trace_test.cc"],
    deps = [
        ":trace",
        "//runtime:file",
        "//third_party:json",
    ],
)
