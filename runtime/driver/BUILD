# What the CUDA and HIP backends share.

load("//bazel:cc.bzl", "mgpu_cc_library", "mgpu_cc_test")

package(default_visibility = ["//bazel/layers:above_backends"])

mgpu_cc_library(
    name = "driver",
    hdrs = ["driver.h"],
    deps = [
        "//runtime:backend",
        "//runtime:headers",
        "//runtime:result",
        "//runtime/image",
    ],
)

mgpu_cc_library(
    name = "program_symbols",
    srcs = ["program_symbols.cc"],
    hdrs = ["program_symbols.h"],
    linkopts = ["-ldl"],
    deps = ["//support:elf_file"],
)

mgpu_cc_library(
    name = "module_globals",
    srcs = ["module_globals.cc"],
    hdrs = ["module_globals.h"],
    deps = [
        "//runtime:result",
        "//runtime/image",
        "//runtime/image:fatbin",
        "//support:elf_file",
    ],
)

mgpu_cc_library(
    name = "pools",
    srcs = [
        "handles.cc",
        "module_cache.cc",
    ],
    hdrs = [
        "handles.h",
        "module_cache.h",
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
    srcs = ["driver_backend.cc"],
    hdrs = ["driver_backend.h"],
    deps = [
        ":driver",
        ":pools",
        "//runtime:backend",
        "//runtime:finding",
        "//runtime:headers",
        "//runtime:options",
        "//runtime:result",
        "//runtime/image",
        "//support:format",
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
        "//runtime:headers",
        "//runtime:options",
        "//runtime:result",
        "//runtime/driver/testing:fake_driver",
        "//runtime/driver/testing:result_matchers",
        "//runtime/image",
        "//runtime/image:fatbin",
        "//runtime/testing:collecting_sink",
        "//support:text",
    ],
)

mgpu_cc_library(
    name = "shared_library",
    srcs = ["shared_library.cc"],
    hdrs = ["shared_library.h"],
    linkopts = ["-ldl"],
    deps = [
        "//runtime:result",
        "//support:text",
    ],
)
