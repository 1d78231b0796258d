load("//bazel:cc.bzl", "mgpu_cc_library", "mgpu_cc_test")

package(default_visibility = ["//sim:__pkg__"])

mgpu_cc_library(
    name = "observer",
    srcs = ["observer.cc"],
    hdrs = ["observer.h"],
    visibility = ["//:__subpackages__"],
    deps = [
        "//runtime:backend",
        "//runtime:call",
        "//runtime:format",
        "//sim/memory",
    ],
)

mgpu_cc_library(
    name = "plan",
    srcs = [
        "plan.cc",
        "schedule_log.cc",
    ],
    hdrs = [
        "plan.h",
        "schedule_log.h",
    ],
    visibility = [
        "//sim:__pkg__",
        "//tools/explore:__pkg__",
    ],
    deps = [
        "//runtime:file",
        "//runtime:number",
        "//runtime:options",
        "//runtime:output_file",
        "//runtime:result",
        "//runtime:text",
    ],
)

mgpu_cc_library(
    name = "scheduler",
    srcs = [
        "scheduler.cc",
        "stream.cc",
    ],
    hdrs = [
        "scheduler.h",
        "stream.h",
        "work.h",
    ],
    deps = [
        ":observer",
        ":plan",
        "//runtime:backend",
        "//runtime:finding",
        "//runtime:format",
        "//runtime/report:place",
    ],
)

mgpu_cc_library(
    name = "streams",
    srcs = [
        "engine.cc",
        "host_threads.cc",
        "interrupt_watch.cc",
        "streams.cc",
    ],
    hdrs = [
        "engine.h",
        "fair_lock.h",
        "host_threads.h",
        "interrupt_watch.h",
        "streams.h",
    ],
    linkopts = ["-pthread"],
    deps = [
        ":observer",
        ":plan",
        ":scheduler",
        "//runtime:backend",
        "//runtime:boundary",
        "//runtime:call",
        "//runtime:format",
        "//runtime:options",
        "//runtime:text",
        "//sim/memory",
    ],
)

mgpu_cc_test(
    name = "stream_test",
    srcs = [
        "engine_test.cc",
        "plan_test.cc",
        "stream_test.cc",
        "streams_test.cc",
        "test_rig.h",
    ],
    deps = [
        ":plan",
        ":scheduler",
        ":streams",
        "//runtime:collecting_sink",
        "//runtime:options",
        "//sim/memory",
    ],
)
