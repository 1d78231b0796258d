load("//bazel:cc.bzl", "mgpu_cc_binary")

mgpu_cc_binary(
    name = "parse",
    srcs = ["parse_benchmark.cc"],
    deps = [
        "//sim/ptx/parse:loader",
        "//support:format",
        "//third_party:benchmark",
    ],
)
