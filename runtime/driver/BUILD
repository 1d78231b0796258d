# What the CUDA and HIP backends share.

load("//bazel:cc.bzl", "mgpu_cc_library", "mgpu_cc_test")

VENDORS = ["//runtime:__subpackages__"]

mgpu_cc_library(
    name = "driver",
    hdrs = ["driver.h"],
    visibility = VENDORS,
    deps = [
        "//runtime:backend",
        "//runtime:headers",
        "//runtime:result",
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
    name = "handle_table",
    srcs = ["handle_table.cc"],
    hdrs = ["handle_table.h"],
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
        "handle_pool.cc",
        "memory_pool.cc",
        "module_cache.cc",
        "module_snapshot.cc",
    ],
    hdrs = [
        "block_table.h",
        "handle_pool.h",
        "memory_pool.h",
        "module_cache.h",
        "module_snapshot.h",
        "recent_sizes.h",
        "record_memory.h",
        "spin_lock.h",
    ],
    deps = [
        ":driver",
        ":handle_table",
        ":module_globals",
        "//runtime:backend",
        "//runtime:headers",
        "//runtime:result",
        "//runtime/image",
    ],
)

mgpu_cc_library(
    name = "driver_backend",
    srcs = ["messages.cc"],
    hdrs = [
        "driver_backend.h",
        "messages.h",
    ],
    visibility = VENDORS,
    deps = [
        ":driver",
        ":handle_table",
        ":pools",
        "//runtime:backend",
        "//runtime:call",
        "//runtime:finding",
        "//runtime:format",
        "//runtime:headers",
        "//runtime:result",
    ],
)

mgpu_cc_test(
    name = "driver_test",
    srcs = [
        "driver_backend_test.cc",
        "handle_table_test.cc",
        "module_globals_test.cc",
        "program_symbols_test.cc",
    ],
    data = ["testdata/globals.fatbin"],
    deps = [
        ":driver_backend",
        ":handle_table",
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
