load("//bazel:cc.bzl", "mgpu_cc_library", "mgpu_cc_test")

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
    ],
    hdrs = [
        "image.h",
        "probed_memory.h",
    ],
    visibility = PROJECT,
    deps = [
        ":probe",
        "//runtime:format",
        "//runtime:result",
        "//runtime:text",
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

filegroup(
    name = "samples",
    srcs = glob([
        "testdata/*.cubin",
        "testdata/*.fatbin",
    ]),
    visibility = PROJECT,
)

mgpu_cc_library(
    name = "testing",
    testonly = True,
    hdrs = [
        "guarded_bytes.h",
        "sample.h",
    ],
    data = [":samples"],
    visibility = PROJECT,
)

mgpu_cc_test(
    name = "image_test",
    srcs = [
        "fatbin_test.cc",
        "image_test.cc",
        "probe_test.cc",
    ],
    deps = [
        ":fatbin",
        ":image",
        ":probe",
        ":testing",
    ],
)
