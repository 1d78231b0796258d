load("//bazel:cc.bzl", "mgpu_cc_binary")
load(":defs.bzl", "HARDWARE_TAGS", "conformance_test")

mgpu_cc_binary(
    name = "mgpu-conformance",
    srcs = ["main.cc"],
    copts = ["-O0"],
    data = ["//:libmgpu.so"],
    visibility = ["//visibility:public"],
    deps = [
        "//conformance/harness",
        "//conformance/harness:program",
        "//conformance/suite",
        "//runtime:options",
        "//runtime/report:output_file",
        "//support:number",
        "//support:text",
        "//third_party:gtest",
        "//tools/process",
    ],
)

SIMULATORS = {
    "sim_{}_{}".format(profile, schedule): {
        "MGPU_PROFILE": profile,
        "MGPU_SCHEDULE": schedule,
    }
    for profile in [
        "cuda",
        "hip",
        "strict",
    ]
    for schedule in [
        "eager",
        "lazy",
        "random",
    ]
}

[
    conformance_test(
        name = name,
        # Each runs programs of its own.
        args = ["--litmus-seed={}".format(1 + 1000000 * index)],
        backend = "sim",
        env = SIMULATORS[name],
    )
    for index, name in enumerate(SIMULATORS)
]

test_suite(
    name = "sim",
    tests = SIMULATORS.keys(),
)

[
    conformance_test(
        name = backend,
        args = ["--litmus=10000"],
        backend = backend,
        tags = HARDWARE_TAGS,
    )
    for backend in [
        "cuda",
        "hip",
    ]
]
