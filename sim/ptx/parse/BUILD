load("//bazel:cc.bzl", "mgpu_cc_library", "mgpu_cc_test")

package(default_visibility = [
    "//bazel/layers:above_ptx",
    "//bazel/layers:outside_the_library",
])

mgpu_cc_library(
    name = "module",
    srcs = [
        "module.cc",
        "type.cc",
    ],
    hdrs = [
        "module.h",
        "type.h",
    ],
    deps = [
        "//sim/numeric",
        "//support:format",
    ],
)

mgpu_cc_library(
    name = "loader",
    srcs = [
        "builder.cc",
        "builder.h",
        "declaration.cc",
        "declaration.h",
        "expression.cc",
        "expression.h",
        "function_parser.cc",
        "function_parser.h",
        "instruction_parser.cc",
        "instruction_parser.h",
        "lexer.cc",
        "lexer.h",
        "limits.h",
        "line_table.cc",
        "line_table.h",
        "loader.cc",
        "module_parser.cc",
        "module_parser.h",
        "symbols.cc",
        "symbols.h",
        "target.cc",
        "vocabulary.cc",
        "vocabulary.h",
    ],
    hdrs = [
        "loader.h",
        "target.h",
    ],
    deps = [
        ":module",
        "//runtime:finding",
        "//runtime:result",
        "//runtime/image",
        "//runtime/image:fatbin",
        "//sim/numeric",
        "//sim/numeric:host_state",
        "//support:format",
        "//support:number",
        "//support:text",
    ],
)

mgpu_cc_test(
    name = "parser_test",
    srcs = [
        "loader_test.cc",
        "module_parser_test.cc",
    ],
    deps = [
        ":loader",
        ":module",
        "//runtime/image:testing",
        "//support:format",
        "//support:guarded_bytes",
    ],
)

mgpu_cc_library(
    name = "memory_cap",
    testonly = True,
    hdrs = ["memory_cap.h"],
    deps = ["//third_party:gtest"],
)

mgpu_cc_test(
    name = "limits_test",
    srcs = ["limits_test.cc"],
    tags = ["no-sanitizer"],
    deps = [
        ":loader",
        ":memory_cap",
        "//runtime/image",
        "//support:format",
    ],
)
