load("//bazel:cc.bzl", "mgpu_cc_library", "mgpu_cc_test")

exports_files(
    ["testdata/version1.json"],
    visibility = ["//tests/command:__pkg__"],
)

mgpu_cc_library(
    name = "history",
    srcs = ["history.cc"],
    hdrs = ["history.h"],
    visibility = ["//tools:__subpackages__"],
    deps = [
        "//runtime:result",
        "//runtime/trace:trace_file",
        "//third_party:json",
    ],
)

mgpu_cc_library(
    name = "layout",
    srcs = ["layout.cc"],
    hdrs = ["layout.h"],
    deps = [":history"],
)

genrule(
    name = "style_as_string",
    srcs = ["page.css"],
    outs = ["page.css.inc"],
    cmd = """(echo 'R"css('; cat $<; echo ')css"') >$@""",
)

mgpu_cc_library(
    name = "timeline",
    srcs = [
        "page.cc",
        "page.css.inc",
    ],
    hdrs = ["page.h"],
    visibility = ["//tools:__subpackages__"],
    deps = [
        ":history",
        ":layout",
        "//runtime:result",
        "//runtime/report:output_file",
        "//runtime/report:place",
        "//support:text",
    ],
)

mgpu_cc_test(
    name = "page_test",
    srcs = ["page_test.cc"],
    data = ["testdata/version1.json"],
    deps = [
        ":history",
        ":layout",
        ":timeline",
        "//support:file",
    ],
)
