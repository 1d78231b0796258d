load("//bazel:cc.bzl", "mgpu_cc_library", "mgpu_cc_test")
load("//sim/exec/core:copts.bzl", "HOT_COPTS")

mgpu_cc_library(
    name = "simd",
    srcs = [
        "affine.cc",
        "affine.h",
        "avx2.cc",
        "avx512.cc",
        "portable.cc",
        "simd.cc",
        "targets.h",
    ],
    hdrs = ["simd.h"],
    copts = HOT_COPTS + [
        "-fno-math-errno",
        # An affine value is written as scalars, so it must not be read as a vector.
        "-fno-tree-slp-vectorize",
        # Vectors pass only between functions that are inlined.
        "-Wno-psabi",
    ],
    textual_hdrs = glob(["*.inc"]),
    visibility = ["//sim/exec:__subpackages__"],
    deps = [
        "//runtime:options",
        "//runtime:result",
        "//sim/exec/core:block",
        "//sim/exec/core:observer",
    ],
)

mgpu_cc_test(
    name = "vector_ops_test",
    srcs = ["vector_ops_test.cc"],
    deps = [
        ":simd",
        "//runtime:format",
        "//sim/exec/testing:harness",
    ],
)
