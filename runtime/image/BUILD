load("//bazel:cc.bzl", "mgpu_cc_library", "mgpu_cc_test")

package(default_visibility = ["//bazel/layers:above_runtime"])

mgpu_cc_library(
    name = "image",
    srcs = [
        "image.cc",
    ],
    hdrs = [
        "image.h",
    ],
    deps = [
        "//runtime:result",
        "//support:elf_file",
        "//support:format",
        "//support:probed_memory",
        "//support:text",
    ],
)

mgpu_cc_library(
    name = "fatbin",
    srcs = ["fatbin.cc"],
    hdrs = ["fatbin.h"],
    deps = [
        "//runtime:result",
        "//third_party:lz4",
        "//third_party:zstd",
    ],
)

mgpu_cc_library(
    name = "ptxas",
    srcs = ["ptxas.cc"],
    hdrs = ["ptxas.h"],
    deps = [
        "//support:file",
        "//support:format",
        "//support:number",
        "//support:text",
    ],
)

filegroup(
    name = "samples",
    srcs = glob([
        "testdata/*.cubin",
        "testdata/*.fatbin",
    ]),
)

mgpu_cc_library(
    name = "testing",
    testonly = True,
    hdrs = [
        "sample.h",
    ],
    data = [":samples"],
)

mgpu_cc_test(
    name = "image_test",
    srcs = [
        "fatbin_test.cc",
        "image_test.cc",
    ],
    deps = [
        ":fatbin",
        ":image",
        ":testing",
        "//support:guarded_bytes",
    ],
)

mgpu_cc_library(
    name = "portable_name",
    srcs = ["portable_name.cc"],
    hdrs = ["portable_name.h"],
    deps = ["//support:format"],
)
