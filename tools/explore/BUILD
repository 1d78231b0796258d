load("//bazel:cc.bzl", "mgpu_cc_library", "mgpu_cc_test")

mgpu_cc_library(
    name = "output",
    srcs = ["output.cc"],
    hdrs = ["output.h"],
    visibility = ["//tools:__subpackages__"],
    deps = ["//support:text"],
)

mgpu_cc_library(
    name = "shrink",
    srcs = ["shrink.cc"],
    hdrs = ["shrink.h"],
    deps = ["//sim/stream:plan"],
)

mgpu_cc_library(
    name = "explore",
    srcs = [
        "diagnosis.cc",
        "diagnosis.h",
        "explore.cc",
        "progress_bar.h",
        "shard.cc",
        "trial.cc",
        "trial.h",
    ],
    hdrs = [
        "explore.h",
        "shard.h",
    ],
    linkopts = ["-pthread"],
    visibility = ["//tools:__subpackages__"],
    deps = [
        ":output",
        ":shrink",
        "//runtime:finding",
        "//runtime:options",
        "//runtime:result",
        "//sim/stream:plan",
        "//support:file",
        "//support:format",
        "//support:number",
        "//support:text",
        "//tools/process",
        "//tools/program",
    ],
)

mgpu_cc_test(
    name = "explore_test",
    srcs = [
        "explore_test.cc",
        "output_test.cc",
        "shrink_test.cc",
    ],
    deps = [
        ":explore",
        ":output",
        ":shrink",
        "//runtime/testing:collecting_sink",
        "//sim/api:simulator",
        "//tools/process",
    ],
)
