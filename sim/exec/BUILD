load("//bazel:cc.bzl", "mgpu_cc_library", "mgpu_cc_test")
load("//sim/exec/core:copts.bzl", "HOT_COPTS")

PROJECT = ["//:__subpackages__"]

mgpu_cc_library(
    name = "families",
    srcs = ["families.cc"],
    hdrs = ["families.h"],
    visibility = PROJECT,
    deps = [
        "//sim/exec/async",
        "//sim/exec/core:family",
        "//sim/exec/matrix",
        "//sim/exec/scalar",
        "//sim/exec/simt",
    ],
)

mgpu_cc_library(
    name = "worker_pool",
    srcs = ["worker_pool.cc"],
    hdrs = ["worker_pool.h"],
    linkopts = ["-pthread"],
    deps = ["//runtime:boundary"],
)

mgpu_cc_library(
    name = "launch_arguments",
    srcs = ["launch_arguments.cc"],
    hdrs = ["launch_arguments.h"],
    visibility = ["//sim:__pkg__"],
    deps = [
        "//runtime:backend",
        "//runtime:format",
        "//runtime:result",
        "//runtime/image:probe",
    ],
)

mgpu_cc_library(
    name = "exec",
    srcs = [
        "cluster.cc",
        "cluster.h",
        "grid.cc",
        "grid.h",
        "interpreter.cc",
        "launch_checks.cc",
        "launch_checks.h",
        "loaded_module.cc",
        "program.cc",
    ],
    hdrs = [
        "interpreter.h",
        "loaded_module.h",
        "program.h",
    ],
    copts = HOT_COPTS,
    prelude = "//sim/exec/core:hot_prelude",
    visibility = PROJECT,
    deps = [
        ":families",
        ":launch_arguments",
        ":worker_pool",
        "//runtime:backend",
        "//runtime:call",
        "//runtime:finding",
        "//runtime:format",
        "//runtime:options",
        "//runtime:result",
        "//sim/exec/compile",
        "//sim/exec/core:block",
        "//sim/exec/core:decoder",
        "//sim/exec/core:observer",
        "//sim/exec/simd",
        "//sim/memory",
        "//sim/numeric:host_state",
        "//sim/ptx:module",
    ],
)

mgpu_cc_test(
    name = "launch_arguments_test",
    srcs = ["launch_arguments_test.cc"],
    deps = [":launch_arguments"],
)

mgpu_cc_test(
    name = "interpreter_test",
    srcs = ["interpreter_test.cc"],
    deps = [
        "//sim/exec/testing:harness",
        "//sim/exec/testing:snippet",
    ],
)

mgpu_cc_test(
    name = "limits_test",
    srcs = ["limits_test.cc"],
    tags = ["no-sanitizer"],
    deps = [
        "//runtime:format",
        "//sim/exec/testing:harness",
        "//sim/exec/testing:snippet",
        "//sim/ptx:memory_cap",
    ],
)
