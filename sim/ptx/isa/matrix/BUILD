load("//bazel:cc.bzl", "mgpu_cc_library", "mgpu_cc_test")

package(default_visibility = ["//bazel/layers:above_ptx"])

VECTOR_BYTES = [
    "16",
    "32",
    "64",
]

mgpu_cc_library(
    name = "dot_headers",
    hdrs = [
        "dot.h",
        "dot_vector.h",
        "element.h",
    ],
    deps = [
        "//runtime:options",
        "//sim/numeric",
    ],
)

[
    mgpu_cc_library(
        name = "dot_" + size,
        srcs = ["dot_vector.cc"],
        # Vectors pass only between functions of this file.
        copts = ["-Wno-psabi"],
        local_defines = ["MGPU_VECTOR_BYTES=" + size],
        deps = [
            ":dot_headers",
            "//sim/machine/simd:vector",
            "//sim/numeric",
        ],
    )
    for size in VECTOR_BYTES
]

mgpu_cc_library(
    name = "dot",
    srcs = ["dot.cc"],
    deps = [
        ":dot_headers",
        "//runtime:options",
        "//sim/numeric",
    ] + [":dot_" + size for size in VECTOR_BYTES],
)

mgpu_cc_library(
    name = "matrix",
    srcs = [
        "collective.cc",
        "collective.h",
        "double_product.cc",
        "fragment.cc",
        "fragment.h",
        "matrix_move.cc",
        "mma.cc",
        "product.cc",
        "product.h",
        "quad_pair_product.cc",
        "register_watch.cc",
        "register_watch.h",
        "transfer.cc",
        "transfer.h",
        "wgmma.cc",
        "wmma.cc",
    ],
    deps = [
        ":dot",
        ":dot_headers",
        "//runtime:finding",
        "//runtime:result",
        "//sim/kernel:observer",
        "//sim/machine:block",
        "//sim/numeric",
        "//sim/ptx/isa:declarations",
        "//sim/ptx/isa/async:groups",
        "//sim/ptx/isa/async:swizzle",
        "//sim/ptx/lower:decoder",
        "//sim/ptx/lower:family",
        "//sim/ptx/parse:module",
        "//support:format",
    ],
)

mgpu_cc_test(
    name = "dot_test",
    srcs = ["dot_test.cc"],
    deps = [
        ":dot",
        ":dot_headers",
        "//conformance/hardware:inputs",
        "//runtime:options",
        "//sim/ptx/testing:harness",
    ],
)

mgpu_cc_test(
    name = "misuse_test",
    srcs = ["misuse_test.cc"],
    deps = [
        "//sim/ptx/testing:harness",
        "//sim/ptx/testing:matchers",
    ],
)
