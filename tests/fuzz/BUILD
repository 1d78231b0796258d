load("//bazel:cc.bzl", "mgpu_cc_library")
load(":fuzz.bzl", "mgpu_fuzzer")

package(default_visibility = ["//:__subpackages__"])

mgpu_cc_library(
    name = "fuzzer",
    testonly = True,
    hdrs = ["fuzzer.h"],
)

mgpu_cc_library(
    name = "replay",
    testonly = True,
    srcs = ["replay.cc"],
    deps = [
        ":fuzzer",
        "//runtime/image:testing",
    ],
)

filegroup(
    name = "corpus",
    srcs = glob(["corpus/*.ptx"]),
)

mgpu_fuzzer(
    name = "parser",
    corpus = [":corpus"],
    deps = [
        "//sim/ptx/parse:loader",
        "//sim/ptx/parse:module",
    ],
)

mgpu_fuzzer(
    name = "image",
    corpus = ["//runtime/image:samples"],
    deps = [
        "//runtime/image",
        "//runtime/image:fatbin",
        "//sim/ptx/parse:loader",
        "//support:guarded_bytes",
    ],
)

mgpu_fuzzer(
    name = "execution",
    corpus = [":corpus"],
    deps = [
        "//runtime:finding",
        "//runtime/testing:collecting_sink",
        "//sim/check/kernel",
        "//sim/check/shadow:footprint",
        "//sim/check/shadow:initialized_bytes",
        "//sim/kernel:module",
        "//sim/ptx",
        "//sim/ptx/parse:loader",
        "//sim/ptx/parse:module",
        "//sim/ptx/testing:harness",
    ],
)
