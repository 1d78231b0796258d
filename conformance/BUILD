load("//bazel:cc.bzl", "mgpu_cc_binary")
load(":defs.bzl", "conformance_test")

mgpu_cc_binary(
    name = "mgpu-conformance",
    srcs = ["main.cc"],
    copts = ["-O0"],
    data = ["//:libmgpu.so"],
    visibility = ["//visibility:public"],
    deps = [
        "//conformance/harness",
        "//conformance/harness:program",
        "//conformance/suite",
        "//third_party:gtest",
    ],
)

[
    conformance_test(
        name = backend,
        args = ["--litmus=10000"],
        backend = backend,
        tags = [
            "exclusive",
            "external",
            "local",
            "manual",
            "requires-gpu",
        ],
    )
    for backend in [
        "cuda",
        "hip",
    ]
]
