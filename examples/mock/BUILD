load("//bazel:cc.bzl", "mgpu_cc_test")

filegroup(
    name = "files",
    srcs = glob(["*"]),
    visibility = ["//visibility:public"],
)

genrule(
    name = "compile_scale",
    testonly = True,
    srcs = ["scale.mlir"],
    outs = ["scale.o"],
    cmd = "$(location compile.sh) $< $@",
    tools = ["compile.sh"],
)

mgpu_cc_test(
    name = "scale_test",
    srcs = [
        "scale.o",
        "scale_test.cc",
    ],
    deps = [
        "//runtime:headers",
        "//runtime/mock",
    ],
)
