load("//bazel:cc.bzl", "mgpu_cc_binary", "mgpu_cc_library")

package(
    default_testonly = True,
    default_visibility = ["//runtime:__subpackages__"],
)

mgpu_cc_library(
    name = "result_matchers",
    hdrs = ["result_matchers.h"],
    deps = [
        "//runtime:result",
        "//third_party:gtest",
    ],
)

mgpu_cc_library(
    name = "fake_driver",
    hdrs = ["fake_driver.h"],
    deps = [
        "//runtime:backend",
        "//runtime:headers",
        "//runtime:result",
        "//runtime/driver",
    ],
)

mgpu_cc_library(
    name = "simulated_device",
    srcs = ["simulated_device.cc"],
    hdrs = ["simulated_device.h"],
    copts = ["-O0"],
    deps = [
        "//runtime:backend",
        "//runtime:call",
        "//runtime:finding",
        "//runtime:headers",
        "//runtime:options",
        "//runtime:result",
        "//runtime/report:render",
        "//sim:simulator",
        "//sim/check:checker",
    ],
)

mgpu_cc_binary(
    name = "libbare_driver.so",
    srcs = ["bare_driver.cc"],
    linkshared = True,
    deps = ["//runtime:headers"],
)

mgpu_cc_binary(
    name = "make_calls",
    srcs = ["make_calls.cc"],
    deps = [
        "//:mgpu",
        "//conformance/kernels:images",
        "//runtime:headers",
    ],
)
