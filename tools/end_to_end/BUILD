load("@rules_cc//cc:defs.bzl", "cc_binary", "cc_library")
load("//bazel:cc.bzl", "mgpu_cc_library", "mgpu_cc_test")
load("//tools:defs.bzl", "mgpu_test")

# Correct programs, each with what it prints.
[
    mgpu_test(
        name = program.removeprefix("programs/").removesuffix(".mlir"),
        src = program,
        expected_output = program.removesuffix(".mlir") + ".out",
        flags = {
            "programs/ok_parallel_loops.mlir": [
                "--pipeline=-scf-parallel-loop-tiling='parallel-loop-tile-sizes=4,8 no-min-max-bounds=true' -sccp",
                "--pipeline=func.func(gpu-map-parallel-loops)",
            ],
        }.get(program, []),
    )
    for program in glob(["programs/ok_*.mlir"])
]

# Programs with one bug each.
[
    mgpu_test(
        name = program,
        src = "programs/%s.mlir" % program,
        expected_finding = kind,
        expected_messages = [program + ".mlir:"],
    )
    for program, kind in {
        "bug_dealloc_before_wait": "race",
        "bug_double_buffer_overwrite": "race",
        "bug_early_read_in_task": "race",
        "bug_host_reads_early": "race",
        "bug_missing_barrier": "kernel-race",
        "bug_missing_token": "race",
        "bug_never_written": "uninitialized-read",
        "bug_off_by_one": "out-of-bounds",
        "bug_plain_host_memory": "host-memory-access",
        "bug_stream_as_event": "invalid-handle",
        "bug_use_after_dealloc": "use-after-free",
    }.items()
]

mgpu_test(
    name = "bug_print_through_wrapper",
    src = "programs/bug_print_through_wrapper.mlir",
    expected_finding = "race",
    expected_messages = ["bug_print_through_wrapper.mlir:18"],
)

cc_binary(
    name = "misuse",
    testonly = True,
    srcs = ["misuse.c"],
    deps = ["//:mgpu"],
)

cc_binary(
    name = "libmlir_cuda_runtime.so.22.1",
    testonly = True,
    srcs = ["upstream.c"],
    linkopts = ["-Wl,-soname,libmlir_cuda_runtime.so.22.1"],
    linkshared = True,
    deps = ["//runtime:headers"],
)

cc_library(
    name = "upstream",
    testonly = True,
    srcs = [":libmlir_cuda_runtime.so.22.1"],
    deps = ["//runtime:headers"],
)

cc_binary(
    name = "upstream_user",
    testonly = True,
    srcs = ["upstream_user.c"],
    deps = [":upstream"],
)

mgpu_cc_library(
    name = "command_fixture",
    testonly = True,
    hdrs = ["command_fixture.h"],
    data = [
        ":misuse",
        "//examples:files",
        "//tools:mgpu",
    ],
    deps = [
        "//runtime:file",
        "//third_party:gtest",
        "//tools/process",
    ],
)

mgpu_cc_test(
    name = "file_test",
    size = "medium",
    srcs = ["file_test.cc"],
    data = [
        "programs/bug_mixed_tokens.mlir",
        "//examples:early_read",
    ],
    deps = [
        ":command_fixture",
        "//runtime:file",
        "//runtime:text",
        "//tools/process",
    ],
)

mgpu_cc_test(
    name = "program_test",
    size = "medium",
    srcs = ["program_test.cc"],
    data = [
        ":libmlir_cuda_runtime.so.22.1",
        ":upstream_user",
    ],
    # A sanitized libmgpu.so cannot be opened by mlir-runner, which lacks the sanitizer's runtime.
    tags = ["no-sanitizer"],
    deps = [
        ":command_fixture",
        "//runtime:file",
        "//runtime:format",
        "//runtime:text",
        "//tools/process",
    ],
)
