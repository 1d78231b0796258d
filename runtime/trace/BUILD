load("//bazel:cc.bzl", "mgpu_cc_library", "mgpu_cc_test")

package(default_visibility = ["//bazel/layers:above_runtime"])

mgpu_cc_library(
    name = "trace_file",
    srcs = ["trace_file.cc"],
    hdrs = ["trace_file.h"],
    deps = [
        "//runtime:result",
        "//runtime/report:output",
        "//runtime/report:output_file",
        "//support:file",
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
    deps = [
        ":trace_file",
        "//runtime:backend",
        "//runtime:call",
        "//runtime:finding",
        "//runtime/devices:thread_devices",
        "//runtime/report:place",
        "//runtime/report:render",
        "//support:format",
        "//support:text",
        "//third_party:json",
    ],
)

mgpu_cc_test(
    name = "trace_test",
    srcs = ["trace_test.cc"],
    deps = [
        ":trace",
        "//support:file",
        "//third_party:json",
    ],
)
