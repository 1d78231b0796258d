load("@rules_cc//cc:defs.bzl", "cc_binary", "cc_library")
load("//bazel:cc.bzl", "mgpu_cc_library", "mgpu_cc_test")
load("//tools:defs.bzl", "mgpu_test")

package(default_visibility = ["//:__subpackages__"])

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

# Programs with one bug each: its kind, and a line that the finding names.
[
    mgpu_test(
        name = program,
        src = "programs/%s.mlir" % program,
        expected_finding = kind,
        expected_messages = ["%s.mlir:%d" % (program, line)],
    )
    for program, (kind, line) in {
        "bug_dealloc_before_wait": ("race", 16),
        "bug_double_buffer_overwrite": ("race", 54),
        "bug_early_read_in_task": ("race", 13),
        "bug_host_reads_early": ("race", 23),
        "bug_missing_barrier": ("kernel-race", 25),
        "bug_missing_token": ("race", 24),
        "bug_never_written": ("uninitialized-read", 24),
        "bug_off_by_one": ("out-of-bounds", 12),
        "bug_plain_host_memory": ("host-memory-access", 18),
        "bug_print_through_wrapper": ("race", 18),
        "bug_stream_as_event": ("invalid-handle", 13),
        "bug_unordered_tasks": ("race", 16),
        "bug_use_after_dealloc": ("use-after-free", 15),
    }.items()
]

# `env` names `data`, as in any test.
mgpu_test(
    name = "attributes",
    src = "programs/bug_missing_token.mlir",
    data = ["suppressions.txt"],
    env = {"MGPU_SUPPRESSIONS": "$(rootpath suppressions.txt)"},
    env_inherit = ["TERM"],
)

sh_test(
    name = "hardware_variant_test",
    size = "small",
    srcs = ["hardware_variant_test.sh"],
    args = [
        "$(rootpath //examples:saxpy_mlir22_cuda)",
        "$(rootpath //tests/drivers/cuda:libcuda.so.1)",
    ],
    data = [
        "//examples:saxpy_mlir22_cuda",
        "//tests/drivers/cuda:libcuda.so.1",
    ],
    # With no device the program ends inside `dlopen`, which that sanitizer reports.
    tags = ["no-tsan"],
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
    deps = [
        ":upstream",
        "//runtime:headers",
    ],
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
        "//support:file",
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
        "programs/endless.mlir",
        "//examples:early_read",
    ],
    deps = [
        ":command_fixture",
        "//support:file",
        "//support:text",
        "//tools/process",
    ],
)

mgpu_cc_test(
    name = "outputs_test",
    size = "medium",
    srcs = ["outputs_test.cc"],
    data = [
        "testdata/report_version1.jsonl",
        "//conformance:mgpu-conformance",
        "//tools/timeline:testdata/version1.json",
    ],
    deps = [
        ":command_fixture",
        "//support:file",
        "//support:format",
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
        "//support:file",
        "//support:format",
        "//support:text",
    ],
)

[
    cc_binary(
        name = name,
        testonly = True,
        srcs = [
            "threads.cc",
            "//tools/shims/hooks:libmgpu_hooks.so",
        ],
        copts = [
            "-std=c++20",
            "-O0",
            "-g",
            "-fno-sanitize=all",
            "-fsanitize=thread",
        ],
        local_defines = defines,
        tags = ["no-sanitizer"],
        deps = ["//:mgpu"],
    )
    for name, defines in {
        "threads": [],
        "threads_with_assembly": ["WITH_ASSEMBLY"],
        "threads_with_pipe": ["WITH_PIPE"],
        "threads_with_uninstrumented": ["WITH_UNINSTRUMENTED"],
    }.items()
]

mgpu_cc_test(
    name = "threads_test",
    srcs = ["threads_test.cc"],
    data = [
        ":threads",
        ":threads_with_assembly",
        ":threads_with_pipe",
        ":threads_with_uninstrumented",
    ],
    # The hooks take the place of a sanitizer's runtime.
    tags = ["no-sanitizer"],
    deps = [":command_fixture"],
)
