# The seam between the device, the front ends and the checkers.

load("//bazel:cc.bzl", "mgpu_cc_library", "mgpu_cc_test")

package(default_visibility = ["//bazel/layers:above_seam"])

mgpu_cc_library(
    name = "observer",
    srcs = ["lanes.cc"],
    hdrs = [
        "chip.h",
        "definedness.h",
        "lanes.h",
        "observer.h",
        "source_site.h",
    ],
    deps = ["//runtime:finding"],
)

mgpu_cc_library(
    name = "use_graph",
    srcs = ["use_graph.cc"],
    hdrs = ["use_graph.h"],
    deps = [":observer"],
)

mgpu_cc_library(
    name = "module",
    srcs = ["launch_limits.cc"],
    hdrs = [
        "launch.h",
        "launch_limits.h",
        "module.h",
    ],
    deps = [
        ":observer",
        "//runtime:backend",
        "//runtime:finding",
        "//runtime:result",
        "//support:format",
    ],
)

mgpu_cc_library(
    name = "launch_arguments",
    srcs = ["launch_arguments.cc"],
    hdrs = ["launch_arguments.h"],
    deps = [
        "//runtime:backend",
        "//runtime:result",
        "//support:format",
        "//support:probe",
    ],
)

mgpu_cc_test(
    name = "launch_arguments_test",
    srcs = ["launch_arguments_test.cc"],
    deps = [":launch_arguments"],
)
