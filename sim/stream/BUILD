load("//bazel:cc.bzl", "mgpu_cc_library", "mgpu_cc_test")

package(default_visibility = ["//bazel/layers:above_streams"])

mgpu_cc_library(
    name = "observer",
    hdrs = [
        "observer.h",
        "operation.h",
    ],
    deps = [
        "//runtime:backend",
        "//runtime:call",
        "//sim/memory",
        "//support:format",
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
        "//bazel/layers:above_streams",
        "//tools/explore:__pkg__",
    ],
    deps = [
        "//runtime:options",
        "//runtime:result",
        "//runtime/report:output_file",
        "//support:file",
        "//support:number",
        "//support:random",
        "//support:text",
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
        "//runtime/report:place",
        "//support:format",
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
        "//runtime:call",
        "//runtime:finding",
        "//runtime/report:boundary",
        "//sim/memory",
        "//support:file",
        "//support:format",
        "//support:signal_layers",
        "//support:text",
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
        "//runtime:options",
        "//runtime/testing:collecting_sink",
        "//sim/memory",
    ],
)
