# What the CUDA and HIP backends share.

load("//bazel:cc.bzl", "mgpu_cc_library", "mgpu_cc_test")

VENDORS = ["//runtime:__subpackages__"]

mgpu_cc_library(
    name = "driver",
    hdrs = [
        "driver.h",
        "vendor.h",
    ],
    visibility = VENDORS + ["//:__pkg__"],
    deps = [
        "//runtime:backend",
        "//runtime:headers",
        "//runtime:result",
        "//runtime/image",
    ],
)

mgpu_cc_library(
    name = "shared_library",
    srcs = ["shared_library.cc"],
    hdrs = ["shared_library.h"],
    linkopts = ["-ldl"],
    visibility = VENDORS + ["//tools/diff:__pkg__"],
    deps = [
        "//runtime:result",
        "//runtime:text",
    ],
)

mgpu_cc_library(
    name = "elf_file",
    srcs = ["elf_file.cc"],
    hdrs = ["elf_file.h"],
)

mgpu_cc_library(
    name = "program_symbols",
    srcs = ["program_symbols.cc"],
    hdrs = ["program_symbols.h"],
    linkopts = ["-ldl"],
    visibility = VENDORS,
    deps = [":elf_file"],
)

mgpu_cc_library(
    name = "module_globals",
    srcs = ["module_globals.cc"],
    hdrs = ["module_globals.h"],
    deps = [
        ":elf_file",
        "//runtime:result",
        "//runtime/image",
        "//runtime/image:fatbin",
    ],
)

mgpu_cc_library(
    name = "pools",
    srcs = [
        "handles.cc",
        "module_cache.cc",
        "module_snapshot.cc",
    ],
    hdrs = [
        "handles.h",
        "module_cache.h",
        "module_snapshot.h",
    ],
    deps = [
        ":driver",
        ":module_globals",
        "//runtime:backend",
        "//runtime:headers",
        "//runtime:result",
        "//runtime/image",
    ],
)

mgpu_cc_library(
    name = "driver_backend",
    srcs = [
        "driver_backend.cc",
        "messages.cc",
    ],
    hdrs = [
        "driver_backend.h",
        "messages.h",
    ],
    visibility = VENDORS,
    deps = [
        ":driver",
        ":pools",
        "//runtime:backend",
        "//runtime:call",
        "//runtime:finding",
        "//runtime:format",
        "//runtime:headers",
        "//runtime:options",
        "//runtime:result",
        "//runtime/image",
    ],
)

mgpu_cc_test(
    name = "driver_test",
    srcs = [
        "driver_backend_test.cc",
        "module_globals_test.cc",
        "program_symbols_test.cc",
    ],
    data = ["testdata/globals.fatbin"],
    deps = [
        ":driver_backend",
        ":module_globals",
        ":pools",
        ":program_symbols",
        "//conformance/kernels:images",
        "//runtime:backend",
        "//runtime:collecting_sink",
        "//runtime:headers",
        "//runtime:options",
        "//runtime:result",
        "//runtime:text",
        "//runtime/driver/testing:fake_driver",
        "//runtime/driver/testing:result_matchers",
        "//runtime/image",
        "//runtime/image:fatbin",
    ],
)

CHOICE_FILES = [
    "//runtime/driver/testing:make_calls",
    "//runtime/driver/testing:libbare_driver.so",
    "//runtime/cuda/double:libcuda.so.1",
    "//runtime/hip/double:libamdhip64.so.7",
]

sh_test(
    name = "choice_test",
    size = "small",
    srcs = ["choice_test.sh"],
    args = ["$(rootpath {})".format(file) for file in CHOICE_FILES],
    data = CHOICE_FILES,
)
