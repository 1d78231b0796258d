load("//bazel:cc.bzl", "mgpu_cc_library", "mgpu_cc_test")

INTERPRETER = ["//sim/exec:__subpackages__"]

mgpu_cc_library(
    name = "tensor_map",
    srcs = ["tensor_map.cc"],
    hdrs = ["tensor_map.h"],
    visibility = ["//sim:__subpackages__"],
    deps = [
        "//runtime:backend",
        "//runtime:format",
        "//runtime:result",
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
    visibility = INTERPRETER,
)

mgpu_cc_library(
    name = "groups",
    srcs = ["groups.cc"],
    hdrs = ["groups.h"],
    visibility = INTERPRETER,
    deps = [
        "//sim/exec/core:block",
        "//sim/exec/core:decoder",
        "//sim/exec/core:observer",
    ],
)

mgpu_cc_library(
    name = "async",
    srcs = [
        "async_copy.cc",
        "barrier_word.cc",
        "barrier_word.h",
        "box.cc",
        "box.h",
        "bulk_copy.cc",
        "copier.cc",
        "copier.h",
        "mbarrier.cc",
        "reduction.cc",
        "reduction.h",
        "tensor_copy.cc",
        "tensor_map_edit.cc",
    ],
    hdrs = ["families.h"],
    visibility = ["//sim/exec:__pkg__"],
    deps = [
        ":groups",
        ":swizzle",
        ":tensor_map",
        "//runtime:format",
        "//runtime:result",
        "//sim/exec/core:block",
        "//sim/exec/core:decoder",
        "//sim/exec/core:family",
        "//sim/exec/core:observer",
        "//sim/exec/simt:atomic_rules",
        "//sim/numeric",
        "//sim/ptx:module",
    ],
)

mgpu_cc_test(
    name = "misuse_test",
    srcs = ["misuse_test.cc"],
    deps = [
        ":tensor_map",
        "//runtime:backend",
        "//sim/exec/testing:harness",
        "//sim/exec/testing:matchers",
    ],
)
