# Doubles of the vendors' drivers, and tests of how one is chosen.

load("//bazel:cc.bzl", "mgpu_cc_binary", "mgpu_cc_library")

package(
    default_testonly = True,
    default_visibility = ["//:__subpackages__"],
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
        "//sim/api:handles",
        "//sim/check:checker",
        "//sim/device",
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

CHOICE_FILES = [
    "//tests/drivers:make_calls",
    "//tests/drivers:libbare_driver.so",
    "//tests/drivers/cuda:libcuda.so.1",
    "//tests/drivers/hip:libamdhip64.so.7",
]

sh_test(
    name = "choice_test",
    size = "small",
    srcs = ["choice_test.sh"],
    args = ["$(rootpath {})".format(file) for file in CHOICE_FILES],
    data = CHOICE_FILES,
)
