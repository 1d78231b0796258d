load("//bazel:cc.bzl", "mgpu_cc_library", "mgpu_cc_test")

package(default_visibility = ["//bazel/layers:above_checkers"])

mgpu_cc_library(
    name = "byte_set",
    srcs = ["byte_set.cc"],
    hdrs = [
        "byte_set.h",
        "line.h",
    ],
)

mgpu_cc_library(
    name = "footprint",
    hdrs = [
        "footprint.h",
        "unwritten_values.h",
    ],
    deps = [
        ":byte_set",
        "//runtime:finding",
        "//sim/memory",
    ],
)

mgpu_cc_library(
    name = "initialized_bytes",
    srcs = [
        "initialized_bytes.cc",
    ],
    hdrs = [
        "initialized_bytes.h",
    ],
    deps = [
        ":byte_set",
        "//runtime/report:output",
        "//sim/memory",
    ],
)

mgpu_cc_library(
    name = "page_table",
    srcs = ["arena.cc"],
    hdrs = [
        "arena.h",
        "page_table.h",
    ],
    deps = [":byte_set"],
)

mgpu_cc_library(
    name = "byte_set_builder",
    srcs = ["byte_set_builder.cc"],
    hdrs = ["byte_set_builder.h"],
    deps = [
        ":byte_set",
        ":page_table",
    ],
)

mgpu_cc_test(
    name = "shadow_test",
    srcs = [
        "byte_set_test.cc",
        "initialized_bytes_test.cc",
    ],
    deps = [
        ":byte_set",
        ":byte_set_builder",
        ":initialized_bytes",
        ":page_table",
        "//sim/memory",
    ],
)
