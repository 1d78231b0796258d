load("//bazel:cc.bzl", "mgpu_cc_binary", "mgpu_cc_library", "mgpu_cc_test")

package(default_visibility = ["//:__subpackages__"])

mgpu_cc_library(
    name = "inputs",
    srcs = ["inputs.cc"],
    hdrs = ["inputs.h"],
)

mgpu_cc_library(
    name = "cases",
    srcs = [
        "async_copy_cases.cc",
        "cases.cc",
        "cuda_cases.cc",
        "kernel_text.cc",
        "kernel_text.h",
        "matrix_move_cases.cc",
        "mma_cases.cc",
        "runner.cc",
        "tensor_copy_cases.cc",
        "wgmma_cases.cc",
        "wmma_cases.cc",
    ],
    hdrs = [
        "cases.h",
        "runner.h",
    ],
    # These only make text, so compiling them fast matters more.
    copts = ["-O1"],
    linkopts = ["-ldl"],
    deps = [
        ":inputs",
        "//runtime:headers",
        "//runtime:result",
        "//support:format",
    ],
)

mgpu_cc_binary(
    name = "record",
    srcs = ["record_main.cc"],
    deps = [
        ":cases",
        "//runtime:result",
    ],
)

# Every case, and with shuffled warps and blocks, those that have several warps.
[
    mgpu_cc_test(
        name = name,
        size = "medium",
        srcs = ["hardware_test.cc"],
        args = ["--gtest_filter=" + groups],
        data = glob(["kernels/builds/*"]) + [
            "results.txt",
            "//:libmgpu.so",
        ],
        env = {
            "MGPU_BACKEND": "sim",
            "MGPU_CHECK": "error",
            "MGPU_SCHEDULE": schedule,
        },
        deps = [
            ":cases",
            "//runtime:result",
        ],
    )
    for name, schedule, groups in [
        ("recorded_test", "eager", "*"),
        ("shuffled_test", "random", "*/wgmma:*_copy:*/matrix_move:*/cuda_*"),
    ]
]

exports_files(["h200.txt"])
