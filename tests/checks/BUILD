# The checkers as a program meets them, through libmgpu.so.

load("//bazel:cc.bzl", "mgpu_cc_library", "mgpu_cc_test")

package(default_visibility = ["//:__subpackages__"])

mgpu_cc_test(
    name = "findings_test",
    srcs = ["findings_test.cc"],
    deps = [
        "//runtime:finding",
        "//runtime:result",
        "//tests/support:gpu",
        "//tests/support:process",
    ],
)

mgpu_cc_test(
    name = "races_test",
    size = "medium",
    srcs = [
        "races_test.cc",
        "random_programs_test.cc",
        "unwritten_results_test.cc",
    ],
    deps = [
        "//runtime:headers",
        "//tests/support:gpu",
        "//tests/support:process",
    ],
)

mgpu_cc_test(
    name = "host_checker_test",
    srcs = ["host_checker_test.cc"],
    # The handler of page faults allocates. That is safe for a fault in the program's own
    # access, but ThreadSanitizer forbids it in any handler.
    tags = ["no-tsan"],
    deps = [
        "//runtime:headers",
        "//tests/support:gpu",
        "//tests/support:process",
    ],
)

mgpu_cc_test(
    name = "process_end_test",
    srcs = ["process_end_test.cc"],
    deps = [
        "//runtime:finding",
        "//runtime:headers",
        "//runtime:result",
        "//tests/support:gpu",
        "//tests/support:process",
    ],
)

mgpu_cc_library(
    name = "instrumented_programs",
    testonly = True,
    srcs = ["instrumented_programs.cc"],
    hdrs = ["instrumented_programs.h"],
    copts = [
        "-fno-sanitize=all",
        "-fsanitize=thread",
    ],
)

mgpu_cc_test(
    name = "hooks_test",
    srcs = [
        "hooks_test.cc",
        "//tools/shims/hooks:libmgpu_hooks.so",
    ],
    # The hooks take the place of a sanitizer's runtime.
    tags = ["no-sanitizer"],
    deps = [
        ":instrumented_programs",
        "//tests/support:gpu",
        "//tests/support:process",
    ],
)

mgpu_cc_test(
    name = "strided_test",
    srcs = ["strided_test.cc"],
    deps = [
        "//runtime/testing:collecting_sink",
        "//sim/check:checker",
        "//sim/device",
        "//sim/stream:observer",
        "//sim/stream:scheduler",
    ],
)
