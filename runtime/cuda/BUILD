load("//bazel:cc.bzl", "mgpu_cc_library", "mgpu_cc_test")
load("//conformance:defs.bzl", "HARDWARE_TAGS", "conformance_test")
load("//third_party:vendors.bzl", "NEEDS_CUDA_HEADERS")

package(default_visibility = ["//bazel/layers:above_backends"])

mgpu_cc_library(
    name = "start",
    srcs = ["start.cc"],
    hdrs = ["start.h"],
    deps = [
        "//runtime:result",
        "//runtime/driver:shared_library",
        "//support:format",
    ],
)

mgpu_cc_library(
    name = "api",
    srcs = ["cuda_api.cc"],
    hdrs = ["cuda_api.h"],
    target_compatible_with = NEEDS_CUDA_HEADERS,
    deps = [
        ":start",
        "//runtime:headers",
        "//runtime:result",
        "//runtime/driver:shared_library",
        "//third_party:cuda_headers",
    ],
)

mgpu_cc_library(
    name = "contexts",
    hdrs = ["contexts.h"],
    deps = [
        ":api",
        "//runtime:headers",
        "//runtime:result",
        "//runtime/devices:thread_devices",
        "//third_party:cuda_headers",
    ],
)

mgpu_cc_library(
    name = "pool_support",
    srcs = ["pool_support.cc"],
    hdrs = ["pool_support.h"],
    deps = [
        ":api",
        ":contexts",
        "//runtime:headers",
        "//runtime:result",
        "//runtime/driver",
        "//third_party:cuda_headers",
    ],
)

mgpu_cc_library(
    name = "cuda",
    srcs = ["cuda_left_out.cc" if NEEDS_CUDA_HEADERS else "cuda_backend.cc"],
    hdrs = ["cuda_backend.h"],
    deps = [
        "//runtime:backend",
        "//runtime:result",
    ] + ([":start"] if NEEDS_CUDA_HEADERS else [
        ":pool_support",
        ":api",
        ":contexts",
        "//support:format",
        "//runtime:headers",
        "//support:text",
        "//runtime/driver",
        "//runtime/driver:driver_backend",
        "//runtime/driver:program_symbols",
        "//third_party:cuda_headers",
    ]),
)

mgpu_cc_library(
    name = "backend_tests",
    testonly = True,
    srcs = ["cuda_backend_test.cc"],
    copts = ["-O0"],
    deps = [
        ":api",
        ":cuda",
        "//runtime:backend",
        "//runtime:headers",
        "//runtime:options",
        "//runtime:result",
        "//runtime/driver:shared_library",
        "//runtime/driver/testing:result_matchers",
        "//runtime/testing:collecting_sink",
        "//third_party:cuda_headers",
        "//third_party:gtest",
    ],
    alwayslink = True,
)

DOUBLE = "//tests/drivers/cuda:libcuda.so.1"

ON_DOUBLE = {"LD_LIBRARY_PATH": "tests/drivers/cuda"}

mgpu_cc_test(
    name = "cuda_backend_test",
    data = [DOUBLE],
    env = ON_DOUBLE,
    deps = [":backend_tests"],
)

[
    conformance_test(
        name = name,
        args = ["--devices=2"],
        backend = "cuda",
        data = [DOUBLE],
        env = ON_DOUBLE | {"MGPU_POOL": pool},
    )
    for name, pool in [
        ("conformance_test", "1"),
        ("unpooled_conformance_test", "0"),
    ]
]

mgpu_cc_test(
    name = "hardware_test",
    tags = HARDWARE_TAGS,
    deps = [":backend_tests"],
)

# Needs nvcc too.
sh_test(
    name = "launch_rt_test",
    srcs = ["launch_rt_test.sh"],
    args = [
        "$(rootpath launch_rt_test.cu)",
        "runtime/include",
        "$(rootpath //runtime/registration/shim:libmgpu_registration.so)",
        "$(rootpath //:libmgpu.so)",
    ],
    data = [
        "launch_rt_test.cu",
        "//:libmgpu.so",
        "//runtime:public_headers",
        "//runtime/registration/shim:libmgpu_registration.so",
    ],
    tags = HARDWARE_TAGS,
)
