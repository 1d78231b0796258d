load("//bazel:cc.bzl", "mgpu_cc_library")

mgpu_cc_library(
    name = "suite",
    srcs = [
        "abi_cases.cc",
        "event_rules.cc",
        "fixtures.h",
        "litmus_programs.cc",
        "memory_rules.cc",
        "mlir_sequences.cc",
        "slot_cases.cc",
        "stream_rules.cc",
        "vendor_rules.cc",
    ],
    copts = [
        "-O0",
        "-Wno-sign-compare",
    ],
    visibility = ["//conformance:__pkg__"],
    deps = [
        "//conformance/harness",
        "//conformance/harness:program",
        "//conformance/kernels",
        "//conformance/litmus",
        "//conformance/litmus:runner",
        "//runtime:headers",
    ],
    alwayslink = True,
)
