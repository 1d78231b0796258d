load("//bazel:cc.bzl", "mgpu_cc_library", "mgpu_cc_test")

package(default_visibility = ["//bazel/layers:above_checkers"])

mgpu_cc_library(
    name = "host",
    srcs = [
        "faulting_access.cc",
        "faulting_access.h",
        "host_checker.cc",
        "page_coverage.cc",
        "page_guard.cc",
        "pageable_downloads.cc",
        "shared_memory_guards.cc",
        "signals.cc",
        "source_snapshots.cc",
        "stray_accesses.cc",
    ],
    hdrs = [
        "host_checker.h",
        "page_coverage.h",
        "page_guard.h",
        "pageable_downloads.h",
        "shared_memory_guards.h",
        "signals.h",
        "source_snapshots.h",
        "stray_accesses.h",
    ],
    deps = [
        "//runtime:backend",
        "//runtime:call",
        "//runtime:finding",
        "//runtime:thread_clock",
        "//runtime/report:boundary",
        "//runtime/report:output",
        "//sim/check/order",
        "//sim/check/shadow:byte_set",
        "//sim/check/shadow:footprint",
        "//sim/memory",
        "//sim/stream:observer",
        "//support:format",
        "//support:probe",
        "//support:signal_layers",
    ],
)

mgpu_cc_test(
    name = "shared_memory_guards_test",
    srcs = ["shared_memory_guards_test.cc"],
    deps = [
        ":host",
        "//sim/memory",
        "//support:probe",
    ],
)
