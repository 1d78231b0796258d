load("//bazel:cc.bzl", "mgpu_cc_library", "mgpu_cc_test")

mgpu_cc_library(
    name = "x86_access",
    srcs = ["x86_access.cc"],
    hdrs = ["x86_access.h"],
)

mgpu_cc_library(
    name = "host",
    srcs = [
        "faulting_access.cc",
        "host_checker.cc",
        "page_guard.cc",
        "shared_memory_guards.cc",
        "signals.cc",
        "source_snapshots.cc",
        "stray_accesses.cc",
    ],
    hdrs = [
        "faulting_access.h",
        "host_checker.h",
        "page_guard.h",
        "shared_memory_guards.h",
        "signals.h",
        "source_snapshots.h",
        "stray_accesses.h",
    ],
    visibility = ["//sim/check:__pkg__"],
    deps = [
        ":x86_access",
        "//runtime:backend",
        "//runtime:finding",
        "//runtime:format",
        "//runtime/image:probe",
        "//sim/check/order",
        "//sim/check/shadow:byte_set",
        "//sim/check/shadow:footprint",
        "//sim/memory",
        "//sim/stream:observer",
    ],
)

mgpu_cc_test(
    name = "x86_access_test",
    srcs = ["x86_access_test.cc"],
    deps = [":x86_access"],
)
