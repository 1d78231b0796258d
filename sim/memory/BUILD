load("//bazel:cc.bzl", "mgpu_cc_library", "mgpu_cc_test")

package(default_visibility = ["//bazel/layers:above_memory"])

mgpu_cc_library(
    name = "memory",
    srcs = [
        "address_allocator.cc",
        "buffer.cc",
        "explain_miss.cc",
        "memory.cc",
    ],
    hdrs = [
        "address_allocator.h",
        "buffer.h",
        "memory.h",
    ],
    deps = [
        "//runtime:call",
        "//runtime:finding",
        "//runtime:options",
        "//runtime:result",
        "//runtime/report:output",
        "//support:format",
        "//support:probed_memory",
    ],
)

mgpu_cc_test(
    name = "memory_test",
    srcs = ["memory_test.cc"],
    deps = [
        ":memory",
        "//support:probe",
    ],
)
