load("@rules_cc//cc:defs.bzl", "cc_binary", "cc_library")
load("//tools:defs.bzl", "mgpu_test")

filegroup(
    name = "files",
    srcs = glob(
        ["**"],
        exclude = ["BUILD"],
    ),
    visibility = ["//visibility:public"],
)

# The oldest and the newest that mgpu supports.
MLIR_VERSIONS = [
    "19",
    "22",
]

[
    mgpu_test(
        name = "%s_mlir%s" % (example, version),
        src = example + ".mlir",
        expected_output = example + ".out",
        flags = ["--mlir=" + version],
        hardware = ["cuda"],
        schedules = 4,
        visibility = ["//tests/command:__pkg__"],
    )
    for example in [
        "async_execute",
        "saxpy",
        "squares",
    ]
    for version in MLIR_VERSIONS
]

[
    mgpu_test(
        name = "%s_mlir%s" % (example, version),
        src = example + ".mlir",
        expected_finding = kind,
        expected_messages = ["%s.mlir:%d" % (example, line) for line in lines],
        flags = ["--mlir=" + version],
        schedules = 3,
    )
    for example, kind, lines in [
        (
            "early_read",
            "race",
            (13, 22),
        ),
        (
            "missing_barrier",
            "kernel-race",
            (17, 20),
        ),
        (
            "missing_wait",
            "race",
            (13, 22),
        ),
    ]
    for version in MLIR_VERSIONS
]

cc_binary(
    name = "early_read",
    srcs = ["early_read.c"],
    visibility = [
        "//tests/command:__pkg__",
        "//tools:__subpackages__",
    ],
    deps = ["//:mgpu"],
)

mgpu_test(
    name = "early_read_test",
    binary = ":early_read",
    expected_finding = "schedule-dependent",
    schedules = 2,
)

cc_library(
    name = "hooks",
    srcs = ["//tools/shims/hooks:libmgpu_hooks.so"],
)

# The flag is for the compiler alone: the hooks stand in for the sanitizer's runtime.
cc_binary(
    name = "early_read_instrumented",
    srcs = ["early_read.c"],
    copts = [
        "-fno-sanitize=all",
        "-fsanitize=thread",
        "-g",
    ],
    tags = ["no-sanitizer"],
    deps = [
        ":hooks",
        "//:mgpu",
    ],
)

mgpu_test(
    name = "early_read_instrumented_test",
    binary = ":early_read_instrumented",
    expected_finding = "race",
    tags = ["no-sanitizer"],
)
