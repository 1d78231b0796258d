load("//bazel:cc.bzl", "mgpu_cc_library", "mgpu_cc_test")

package(default_visibility = ["//bazel/layers:above_ptx"])

mgpu_cc_library(
    name = "tensor_map",
    srcs = ["tensor_map.cc"],
    hdrs = ["tensor_map.h"],
    deps = [
        "//runtime:backend",
        "//runtime:result",
        "//support:format",
    ],
)

mgpu_cc_test(
    name = "tensor_map_test",
    srcs = ["tensor_map_test.cc"],
    deps = [
        ":tensor_map",
        "//runtime:backend",
        "//runtime:result",
    ],
)

mgpu_cc_library(
    name = "swizzle",
    hdrs = ["swizzle.h"],
)

mgpu_cc_library(
    name = "groups",
    srcs = ["groups.cc"],
    hdrs = ["groups.h"],
    deps = [
        "//sim/kernel:observer",
        "//sim/machine:block",
        "//sim/ptx/lower:decoder",
    ],
)

mgpu_cc_library(
    name = "async",
    srcs = [
        "async_copy.cc",
        "barrier_word.cc",
        "barrier_word.h",
        "bulk_copy.cc",
        "copier.cc",
        "copier.h",
        "mbarrier.cc",
        "tensor_copy.cc",
        "tensor_map_edit.cc",
    ],
    deps = [
        ":groups",
        ":swizzle",
        ":tensor_map",
        "//runtime:finding",
        "//runtime:result",
        "//sim/kernel:observer",
        "//sim/machine:block",
        "//sim/numeric",
        "//sim/ptx/isa:declarations",
        "//sim/ptx/isa/simt:atomic_rules",
        "//sim/ptx/lower:decoder",
        "//sim/ptx/lower:family",
        "//sim/ptx/parse:module",
        "//support:format",
    ],
)

mgpu_cc_test(
    name = "misuse_test",
    srcs = ["misuse_test.cc"],
    deps = [
        ":tensor_map",
        "//runtime:backend",
        "//sim/ptx/testing:harness",
        "//sim/ptx/testing:matchers",
    ],
)
