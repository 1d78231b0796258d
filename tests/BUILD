# Tests that need the whole of libmgpu.so.

load("//bazel:cc.bzl", "mgpu_cc_test")

package(default_visibility = ["//:__subpackages__"])

mgpu_cc_test(
    name = "abi_test",
    srcs = ["abi_test.cc"],
    deps = [
        "//runtime:headers",
        "//runtime/mock",
    ],
)

mgpu_cc_test(
    name = "settings_test",
    srcs = ["settings_test.cc"],
    deps = [
        "//:mgpu",
        "//runtime:headers",
        "//support:file",
        "//third_party:json",
    ],
)

mgpu_cc_test(
    name = "process_test",
    srcs = ["process_test.cc"],
    deps = [
        "//:mgpu",
        "//runtime:headers",
    ],
)

sh_test(
    name = "debugger_test",
    size = "small",
    srcs = ["debugger_test.sh"],
    args = ["$(rootpath //packaging:consumer)"],
    data = ["//packaging:consumer"],
)

sh_test(
    name = "timeline_page_test",
    size = "medium",
    srcs = ["timeline_page_test.sh"],
    args = ["$(rootpath //tools:mgpu)"],
    data = [
        "examine_page.html",
        "//examples:files",
        "//tools:mgpu",
    ],
    tags = ["no-sanitizer"],
)

mgpu_cc_test(
    name = "machine_test",
    srcs = ["machine_test.cc"],
    deps = [
        "//runtime/testing:collecting_sink",
        "//sim/check/kernel",
        "//sim/machine",
        "//sim/machine:block",
        "//sim/machine/passes",
        "//sim/machine/passes:ir",
        "//sim/memory",
    ],
)
