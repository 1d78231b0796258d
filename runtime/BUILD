load("//bazel:cc.bzl", "mgpu_cc_library", "mgpu_cc_test")

PROJECT = ["//:__subpackages__"]

filegroup(
    name = "public_headers",
    srcs = glob(["include/mgpu/*.h"]),
    visibility = PROJECT,
)

# Included as "mgpu/mgpu.h" and the like.
mgpu_cc_library(
    name = "headers",
    hdrs = [":public_headers"],
    includes = ["include"],
    visibility = ["//visibility:public"],
)

mgpu_cc_library(
    name = "format",
    srcs = ["format.cc"],
    hdrs = ["format.h"],
    prelude = False,  # It reads {fmt} with a macro of its own.
    visibility = PROJECT,
    deps = ["//third_party:fmt"],
)

mgpu_cc_library(
    name = "text",
    srcs = ["text.cc"],
    hdrs = ["text.h"],
    visibility = PROJECT,
    deps = [":format"],
)

mgpu_cc_library(
    name = "number",
    hdrs = ["number.h"],
    visibility = PROJECT,
)

mgpu_cc_library(
    name = "result",
    hdrs = [
        "kind.h",
        "result.h",
    ],
    visibility = PROJECT,
    deps = [
        ":format",
        "//third_party:expected",
    ],
)

mgpu_cc_library(
    name = "file",
    srcs = ["file.cc"],
    hdrs = [
        "descriptor.h",
        "file.h",
    ],
    visibility = PROJECT,
    deps = [
        ":result",
        ":text",
    ],
)

mgpu_cc_library(
    name = "output_file",
    srcs = ["output_file.cc"],
    hdrs = ["output_file.h"],
    visibility = PROJECT,
    deps = [
        ":file",
        ":options",
        ":result",
        ":text",
    ],
)

mgpu_cc_test(
    name = "output_file_test",
    srcs = ["output_file_test.cc"],
    deps = [
        ":file",
        ":output_file",
    ],
)

mgpu_cc_library(
    name = "call",
    srcs = ["call.cc"],
    hdrs = ["call.h"],
    visibility = PROJECT,
)

mgpu_cc_library(
    name = "boundary",
    srcs = ["boundary.cc"],
    hdrs = ["boundary.h"],
    visibility = PROJECT,
    deps = [
        ":result",
        "//runtime/report:output",
    ],
)

mgpu_cc_library(
    name = "thread_devices",
    srcs = ["thread_devices.cc"],
    hdrs = ["thread_devices.h"],
    visibility = PROJECT,
)

mgpu_cc_test(
    name = "thread_devices_test",
    srcs = ["thread_devices_test.cc"],
    deps = [":thread_devices"],
)

mgpu_cc_library(
    name = "finding",
    hdrs = ["finding.h"],
    visibility = PROJECT,
    deps = [
        ":call",
        ":result",
    ],
)

mgpu_cc_library(
    name = "collecting_sink",
    testonly = True,
    hdrs = ["collecting_sink.h"],
    visibility = PROJECT,
    deps = [":finding"],
)

mgpu_cc_library(
    name = "options",
    srcs = ["options.cc"],
    hdrs = ["options.h"],
    visibility = PROJECT,
    deps = [
        ":number",
        ":result",
        ":text",
    ],
)

mgpu_cc_test(
    name = "options_test",
    srcs = ["options_test.cc"],
    deps = [":options"],
)

mgpu_cc_library(
    name = "backend",
    hdrs = [
        "backend.h",
        "backend_factory.h",
        "forwarding_backend.h",
    ],
    visibility = PROJECT,
    deps = [
        ":finding",
        ":headers",
        ":options",
        ":result",
    ],
)

mgpu_cc_test(
    name = "text_test",
    srcs = ["text_test.cc"],
    deps = [
        ":format",
        ":text",
    ],
)
