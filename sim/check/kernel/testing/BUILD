load("//bazel:cc.bzl", "mgpu_cc_library")

package(default_visibility = ["//sim/check/kernel:__pkg__"])

mgpu_cc_library(
    name = "made_up_access",
    testonly = True,
    srcs = ["made_up_access.cc"],
    hdrs = ["made_up_access.h"],
    deps = [
        "//sim/exec/core:observer",
        "//sim/memory",
    ],
)

mgpu_cc_library(
    name = "random_trace",
    testonly = True,
    srcs = [
        "naive_model.cc",
        "random_trace.cc",
    ],
    hdrs = [
        "naive_model.h",
        "random_trace.h",
    ],
    deps = [
        ":made_up_access",
        "//runtime:finding",
        "//sim/check/kernel",
        "//sim/check/kernel:event",
        "//sim/check/shadow:byte_set",
        "//sim/check/shadow:footprint",
        "//sim/exec/core:observer",
        "//sim/memory",
    ],
)

mgpu_cc_library(
    name = "checked_run",
    testonly = True,
    srcs = ["checked_run.cc"],
    hdrs = ["checked_run.h"],
    deps = [
        "//runtime:backend",
        "//runtime:collecting_sink",
        "//runtime:finding",
        "//sim/check/kernel",
        "//sim/check/shadow:footprint",
        "//sim/check/shadow:initialized_bytes",
        "//sim/exec/testing:harness",
    ],
)
