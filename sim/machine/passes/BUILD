# From basic blocks to the ops that the machine runs.

load("//bazel:cc.bzl", "mgpu_cc_library")

package(default_visibility = ["//bazel/layers:above_machine"])

mgpu_cc_library(
    name = "ir",
    hdrs = ["ir.h"],
    deps = [
        "//sim/kernel:observer",
        "//sim/machine:block",
    ],
)

mgpu_cc_library(
    name = "passes",
    srcs = [
        "accesses.cc",
        "blocks.cc",
        "choices.cc",
        "choices.h",
        "copies.cc",
        "divisions.cc",
        "gates.cc",
        "graph.cc",
        "independence.cc",
        "invariants.cc",
        "link.cc",
        "liveness.cc",
        "slice.h",
        "slots.cc",
        "slots.h",
        "value_flow.cc",
        "value_flow.h",
    ],
    hdrs = [
        "graph.h",
        "passes.h",
    ],
    deps = [
        ":ir",
        "//sim/kernel:use_graph",
        "//sim/machine:block",
    ],
)
