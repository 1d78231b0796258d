load("//bazel:cc.bzl", "mgpu_cc_binary")

mgpu_cc_binary(
    name = "parse",
    srcs = ["parse_benchmark.cc"],
    deps = [
        "//runtime:format",
        "//sim/ptx:loader",
        "//third_party:benchmark",
    ],
)
