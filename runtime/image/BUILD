load("//bazel:cc.bzl", "mgpu_cc_library")

PROJECT = ["//:__subpackages__"]

mgpu_cc_library(
    name = "probe",
    srcs = ["probe.cc"],
    hdrs = ["probe.h"],
    visibility = PROJECT,
)

mgpu_cc_library(
    name = "image",
    srcs = [
        "image.cc",
        "probed_memory.cc",
        "probed_memory.h",
    ],
    hdrs = ["image.h"],
    visibility = PROJECT,
    deps = [
        ":probe",
        "//runtime:format",
        "//runtime:result",
    ],
)

mgpu_cc_library(
    name = "fatbin",
    srcs = ["fatbin.cc"],
    hdrs = ["fatbin.h"],
    visibility = PROJECT,
    deps = [
        "//runtime:result",
        "//third_party:lz4",
        "//third_party:zstd",
    ],
)
