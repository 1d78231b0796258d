load("//bazel:cc.bzl", "mgpu_cc_library", "mgpu_cc_test")

mgpu_cc_library(
    name = "memory",
    srcs = [
        "address_space.cc",
        "buffer.cc",
        "explain_miss.cc",
        "memory.cc",
    ],
    hdrs = [
        "address_space.h",
        "buffer.h",
        "memory.h",
    ],
    visibility = ["//:__subpackages__"],
    deps = [
        "//runtime:call",
        "//runtime:finding",
        "//runtime:format",
        "//runtime:options",
        "//runtime:result",
        "//runtime/image",
    ],
)

mgpu_cc_test(
    name = "memory_test",
    srcs = ["memory_test.cc"],
    deps = [
        ":memory",
        "//runtime/image:probe",
    ],
)
