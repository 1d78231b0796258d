load("//bazel:cc.bzl", "mgpu_cc_library", "mgpu_cc_test")

# The operating system, as the command-line tools need it.
mgpu_cc_library(
    name = "process",
    srcs = [
        "environment.cc",
        "failure.cc",
        "files.cc",
        "interrupt.cc",
        "process.cc",
        "shell.cc",
        "temporary_directory.cc",
        "worker.cc",
    ],
    hdrs = [
        "environment.h",
        "failure.h",
        "files.h",
        "interrupt.h",
        "process.h",
        "shell.h",
        "temporary_directory.h",
        "worker.h",
    ],
    visibility = ["//:__subpackages__"],
    deps = [
        "//runtime:finding",
        "//runtime:result",
        "//support:file",
        "//support:format",
        "//support:text",
        "//third_party:expected",
    ],
)

mgpu_cc_test(
    name = "process_test",
    srcs = [
        "process_test.cc",
        "worker_test.cc",
    ],
    deps = [
        ":process",
        "//support:file",
    ],
)
