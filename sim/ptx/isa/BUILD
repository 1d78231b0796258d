# PTX's instructions, by family.

load("//bazel:cc.bzl", "mgpu_cc_library")

package(default_visibility = ["//bazel/layers:above_ptx"])

# For the packages that define the families.
mgpu_cc_library(
    name = "declarations",
    hdrs = ["families.h"],
    deps = ["//sim/ptx/lower:family"],
)

mgpu_cc_library(
    name = "families",
    srcs = ["families.cc"],
    hdrs = ["families.h"],
    deps = [
        "//sim/ptx/isa/async",
        "//sim/ptx/isa/matrix",
        "//sim/ptx/isa/scalar",
        "//sim/ptx/isa/simt",
        "//sim/ptx/lower:family",
    ],
)
