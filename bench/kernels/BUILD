load("//bazel:cc.bzl", "mgpu_cc_binary", "mgpu_cc_library")

SOURCES = [
    "kernels.cl",
    "kernels.mlir",
]

[genrule(
    name = source + "_to_ptx",
    srcs = [source],
    outs = [source + ".ptx"],
    cmd = "$(location make_ptx.sh) $< > $@",
    tags = ["manual"],
    tools = ["make_ptx.sh"],
) for source in SOURCES]

# All that needs no OpenCL, so that `//...` builds and lints it.
mgpu_cc_library(
    name = "main",
    srcs = [
        "main.cc",
        "measure.cc",
        "measure.h",
        "mgpu_engine.cc",
    ],
    hdrs = ["engine.h"],
    deps = [
        "//:mgpu",
        "//runtime:headers",
        "//support:file",
        "//support:format",
        "//support:random",
        "//tools/process",
    ],
)

# Needs Debian's clang-22, opencl-c-headers, pocl-opencl-icd and oclgrind.
mgpu_cc_binary(
    name = "kernels",
    srcs = ["opencl_engine.cc"],
    data = ["kernels.cl"] + [source + ".ptx" for source in SOURCES],
    linkopts = ["-l:libOpenCL.so.1"],
    tags = ["manual"],
    deps = [":main"],
)
