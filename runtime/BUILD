load("//bazel:cc.bzl", "mgpu_cc_library", "mgpu_cc_test")

package(default_visibility = ["//bazel/layers:above_runtime"])

filegroup(
    name = "public_headers",
    srcs = glob(["include/mgpu/*.h"]),
)

# Included as "mgpu/mgpu.h" and the like.
mgpu_cc_library(
    name = "headers",
    hdrs = [":public_headers"],
    includes = ["include"],
    visibility = ["//visibility:public"],
)

mgpu_cc_library(
    name = "result",
    srcs = ["result.cc"],
    hdrs = ["result.h"],
    deps = [
        ":finding",
        "//support:file",
        "//support:format",
        "//third_party:expected",
    ],
)

mgpu_cc_library(
    name = "call",
    srcs = [
        "call.cc",
        "callers.cc",
        "callers.h",
    ],
    hdrs = ["call.h"],
)

mgpu_cc_library(
    name = "thread_clock",
    srcs = [
        "last_writes.cc",
        "last_writes.h",
        "thread_clock.cc",
    ],
    hdrs = ["thread_clock.h"],
)

mgpu_cc_library(
    name = "finding",
    srcs = ["finding.cc"],
    hdrs = [
        "finding.h",
        "kind.h",
    ],
    deps = [
        ":call",
        "//support:format",
    ],
)

mgpu_cc_library(
    name = "options",
    srcs = ["options.cc"],
    hdrs = ["options.h"],
    deps = [
        ":result",
        "//support:number",
        "//support:text",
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
    deps = [
        ":finding",
        ":headers",
        ":options",
        ":result",
    ],
)

mgpu_cc_test(
    name = "call_test",
    srcs = ["call_test.cc"],
    deps = [":call"],
)
