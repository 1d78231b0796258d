load("//bazel:cc.bzl", "mgpu_cc_library")
load("//sim/machine:copts.bzl", "HOT_COPTS")

package(default_visibility = ["//bazel/layers:above_machine"])

LEVELS = [
    "avx2",
    "avx512",
    "portable",
]

# Each level is slow to compile, so `--define=mgpu_simd=LEVEL` builds only one.
[
    config_setting(
        name = "only_" + level,
        define_values = {"mgpu_simd": level},
    )
    for level in LEVELS
]

WRAPPER = [
    "begin.inc",
    "end.inc",
    "vector.inc",
]

# For code that is compiled once for each level: see begin.inc.
mgpu_cc_library(
    name = "vector",
    textual_hdrs = WRAPPER,
    deps = [
        "//runtime:options",
        "//sim/kernel:observer",
    ],
)

mgpu_cc_library(
    name = "simd",
    srcs = [
        "affine.cc",
        "affine.h",
        "simd.cc",
    ] + select({":only_" + level: [level + ".cc"] for level in LEVELS} | {
        "//conditions:default": [level + ".cc" for level in LEVELS],
    }),
    hdrs = ["simd.h"],
    copts = HOT_COPTS + [
        "-fno-math-errno",
        # An affine value is written as scalars, so it must not be read as a vector.
        "-fno-tree-slp-vectorize",
        # Vectors pass only between functions that are inlined.
        "-Wno-psabi",
    ],
    textual_hdrs = glob(
        ["*.inc"],
        exclude = WRAPPER,
    ),
    deps = [
        ":vector",
        "//runtime:options",
        "//runtime:result",
        "//sim/kernel:observer",
        "//sim/machine:block",
    ],
    # simd.cc refers to the levels weakly.
    alwayslink = True,
)
