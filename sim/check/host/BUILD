load("//bazel:cc.bzl", "mgpu_cc_library")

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
        "//runtime:backend",
        "//runtime:boundary",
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
