load("@mgpu//tools:defs.bzl", "mgpu_test")
load("@rules_cc//cc:defs.bzl", "cc_binary")

mgpu_test(
    name = "fill_test",
    src = "fill.mlir",
    expected_output = "fill.out",
    hardware = ["cuda"],
    schedules = 8,
    shard_count = 2,
)

cc_binary(
    name = "stale_pointer",
    srcs = ["stale_pointer.c"],
    deps = ["@mgpu"],
)

mgpu_test(
    name = "stale_pointer_test",
    binary = ":stale_pointer",
    expected_finding = "use-after-free",
)
