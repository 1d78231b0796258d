load("//bazel:cc.bzl", "mgpu_cc_binary", "mgpu_cc_library", "mgpu_cc_test")

genrule(
    name = "opencl_source",
    srcs = ["source/builtins.cl"] + glob(
        ["source/*.cl"],
        exclude = ["source/builtins.cl"],
    ),
    outs = ["kernels.cl"],
    cmd = "cat $(SRCS) > $@",
)

[genrule(
    name = name + "_ptx",
    srcs = [source],
    outs = [name + ".ptx"],
    cmd = "$(location make_ptx.sh) $< > $@",
    tags = ["manual"],
    tools = ["make_ptx.sh"],
) for name, source in [
    ("kernels", "kernels.cl"),
    ("unoptimized", "source/unoptimized.mlir"),
]]

mgpu_cc_library(
    name = "harness",
    srcs = [
        "contender.cc",
        "mgpu_engine.cc",
        "results.cc",
        "workloads.cc",
    ],
    hdrs = [
        "contender.h",
        "engine.h",
        "results.h",
        "workloads.h",
    ],
    deps = [
        "//runtime:result",
        "//support:format",
        "//support:number",
        "//support:random",
        "//tools/abi",
        "//tools/process",
    ],
)

mgpu_cc_test(
    name = "results_test",
    srcs = ["results_test.cc"],
    deps = [":harness"],
)

# Needs no OpenCL, so that `//...` builds and lints it.
mgpu_cc_library(
    name = "main",
    srcs = ["main.cc"],
    deps = [
        ":harness",
        "//support:file",
        "//support:format",
        "//support:text",
        "//tools/abi",
        "//tools/process",
    ],
)

# Needs Debian's clang-22, opencl-c-headers, pocl-opencl-icd and oclgrind.
mgpu_cc_binary(
    name = "kernels",
    srcs = ["opencl_engine.cc"],
    data = [
        "kernels.cl",
        "kernels.ptx",
        "unoptimized.ptx",
        "//:libmgpu.so",
    ],
    linkopts = ["-l:libOpenCL.so.1"],
    tags = ["manual"],
    deps = [
        ":harness",
        ":main",
    ],
)
