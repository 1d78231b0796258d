load("//bazel:cc.bzl", "mgpu_cc_library", "mgpu_cc_test")

# The operating system, as the command-line tools need it.
mgpu_cc_library(
    name = "process",
    srcs = [
        "failure.cc",
        "files.cc",
        "interrupt.cc",
        "process.cc",
        "shell.cc",
    ],
    hdrs = [
        "descriptor.h",
        "failure.h",
        "files.h",
        "interrupt.h",
        "process.h",
        "shell.h",
    ],
    visibility = ["//:__subpackages__"],
    deps = [
        "//runtime:result",
        "//runtime:text",
    ],
)

mgpu_cc_test(
    name = "process_test",
    srcs = ["process_test.cc"],
    deps = [":process"],
)
