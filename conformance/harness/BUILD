load("//bazel:cc.bzl", "mgpu_cc_library")

package(default_visibility = ["//conformance:__subpackages__"])

mgpu_cc_library(
    name = "program",
    srcs = [
        "device.cc",
        "gate.cc",
        "program.cc",
    ],
    hdrs = [
        "device.h",
        "gate.h",
        "program.h",
        "settings.h",
    ],
    linkopts = ["-pthread"],
    deps = [
        "//conformance/kernels",
        "//conformance/kernels:images",
        "//runtime:headers",
        "//runtime:result",
        "//support:text",
        "//tools/abi",
    ],
)

mgpu_cc_library(
    name = "harness",
    srcs = [
        "rule_table.cc",
        "rules.h",
        "supervisor.cc",
    ],
    hdrs = [
        "rule_table.h",
        "supervisor.h",
        "test.h",
    ],
    copts = ["-O0"],
    deps = [
        ":program",
        "//runtime:result",
        "//third_party:gtest",
        "//tools/process",
    ],
)
