load("//bazel:cc.bzl", "mgpu_cc_binary", "mgpu_cc_library", "mgpu_cc_test")

mgpu_cc_library(
    name = "bugs",
    testonly = True,
    hdrs = ["bugs.h"],
)

mgpu_cc_binary(
    name = "libbroken.so",
    testonly = True,
    srcs = [
        "runtime.cc",
        "slots.cc",
        "slots.h",
    ],
    copts = ["-O0"],
    linkshared = True,
    deps = [
        ":bugs",
        "//conformance/kernels",
        "//runtime:headers",
    ],
)

mgpu_cc_test(
    name = "broken_test",
    srcs = ["broken_test.cc"],
    data = [
        ":libbroken.so",
        "//conformance:mgpu-conformance",
    ],
    deps = [
        ":bugs",
        "//tools/process",
    ],
)
