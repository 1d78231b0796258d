# Tests of libmgpu.so's outer layer, which need a whole backend beneath it.

load("//bazel:cc.bzl", "mgpu_cc_test")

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
        "//runtime/report:source_file",
        "//third_party:json",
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
