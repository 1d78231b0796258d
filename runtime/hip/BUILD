load("//bazel:cc.bzl", "mgpu_cc_library", "mgpu_cc_test")
load("//conformance:defs.bzl", "conformance_test")
load("//third_party:vendors.bzl", "NEEDS_HIP_HEADERS")

package(default_visibility = ["//bazel/layers:above_backends"])

mgpu_cc_library(
    name = "library",
    srcs = ["library.cc"],
    hdrs = ["library.h"],
    deps = [
        "//runtime:result",
        "//runtime/driver:shared_library",
        "//support:format",
    ],
)

mgpu_cc_library(
    name = "api",
    srcs = ["hip_api.cc"],
    hdrs = ["hip_api.h"],
    target_compatible_with = NEEDS_HIP_HEADERS,
    deps = [
        ":library",
        "//runtime:result",
        "//runtime/driver:shared_library",
        "//third_party:hip_headers",
    ],
)

mgpu_cc_library(
    name = "hip",
    srcs = ["hip_left_out.cc" if NEEDS_HIP_HEADERS else "hip_backend.cc"],
    hdrs = ["hip_backend.h"],
    deps = [
        "//runtime:backend",
        "//runtime:result",
    ] + ([":library"] if NEEDS_HIP_HEADERS else [
        "//runtime/devices:thread_devices",
        ":api",
        "//support:format",
        "//runtime:headers",
        "//runtime/driver",
        "//runtime/driver:driver_backend",
        "//third_party:hip_headers",
    ]),
)

DOUBLE = "//tests/drivers/hip:libamdhip64.so.7"

ON_DOUBLE = {"LD_LIBRARY_PATH": "tests/drivers/hip"}

mgpu_cc_library(
    name = "backend_tests",
    testonly = True,
    srcs = ["hip_backend_test.cc"],
    copts = ["-O0"],
    deps = [
        ":api",
        ":hip",
        "//conformance/kernels:images",
        "//runtime:backend",
        "//runtime:headers",
        "//runtime:options",
        "//runtime:result",
        "//runtime/driver/testing:result_matchers",
        "//runtime/testing:collecting_sink",
        "//third_party:gtest",
    ],
    alwayslink = True,
)

mgpu_cc_test(
    name = "hip_backend_test",
    args = ["--gtest_filter=HipBackendTest.*"],
    data = [DOUBLE],
    env = ON_DOUBLE | {"MGPU_SCHEDULE": "lazy"},
    deps = [":backend_tests"],
)

mgpu_cc_test(
    name = "real_library_test",
    args = ["--gtest_filter=RealHipLibraryTest.*"],
    # The library leaks, and is not instrumented.
    tags = ["no-sanitizer"],
    deps = [":backend_tests"],
)

conformance_test(
    name = "conformance_test",
    args = [
        "--devices=2",
        "--kernels=ptx",
    ],
    backend = "hip",
    data = [DOUBLE],
    env = ON_DOUBLE,
)
