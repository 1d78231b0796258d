# Plumbing that knows nothing of GPUs.

load("//bazel:cc.bzl", "mgpu_cc_library", "mgpu_cc_test")

package(default_visibility = ["//bazel/layers:above_support"])

mgpu_cc_library(
    name = "format",
    srcs = ["format.cc"],
    hdrs = ["format.h"],
    prelude = False,  # It reads {fmt} with a macro of its own.
    deps = ["//third_party:fmt"],
)

mgpu_cc_library(
    name = "text",
    srcs = ["text.cc"],
    hdrs = ["text.h"],
)

mgpu_cc_library(
    name = "number",
    hdrs = ["number.h"],
)

mgpu_cc_library(
    name = "file",
    srcs = ["file.cc"],
    hdrs = [
        "descriptor.h",
        "file.h",
    ],
    deps = [
        ":format",
        ":text",
        "//third_party:expected",
    ],
)

mgpu_cc_test(
    name = "text_test",
    srcs = ["text_test.cc"],
    deps = [
        ":format",
        ":text",
    ],
)

mgpu_cc_library(
    name = "probe",
    srcs = ["probe.cc"],
    hdrs = ["probe.h"],
)

mgpu_cc_library(
    name = "probed_memory",
    srcs = ["probed_memory.cc"],
    hdrs = ["probed_memory.h"],
    deps = [":probe"],
)

mgpu_cc_test(
    name = "probe_test",
    srcs = ["probe_test.cc"],
    deps = [
        ":guarded_bytes",
        ":probe",
    ],
)

mgpu_cc_library(
    name = "elf_file",
    srcs = ["elf_file.cc"],
    hdrs = ["elf_file.h"],
)

mgpu_cc_library(
    name = "signal_layers",
    hdrs = ["signal_layers.h"],
)

mgpu_cc_library(
    name = "random",
    hdrs = ["random.h"],
)

mgpu_cc_library(
    name = "guarded_bytes",
    testonly = True,
    hdrs = ["guarded_bytes.h"],
)

mgpu_cc_test(
    name = "elf_file_test",
    srcs = ["elf_file_test.cc"],
    deps = [
        ":elf_file",
        ":guarded_bytes",
    ],
)
