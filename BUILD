load("@rules_cc//cc:defs.bzl", "cc_library")
load("//bazel:cc.bzl", "mgpu_cc_binary")

exports_files([
    ".bazelversion",
    ".clang-tidy",
    "LICENSE",
    "MODULE.bazel",
    "README.md",
    "dev",
])

mgpu_cc_binary(
    name = "libmgpu.so",
    srcs = ["backends.cc"],
    additional_linker_inputs = ["exports.map"],
    linkopts = [
        "-Wl,-soname,libmgpu.so",
        "-Wl,--version-script=$(location exports.map)",
        # Handlers and threads that it installs must outlive a `dlclose`.
        "-Wl,-z,nodelete",
    ],
    linkshared = True,
    visibility = ["//visibility:public"],
    deps = [
        "//runtime:backend",
        "//runtime/abi",
        "//runtime/cuda",
        "//runtime/driver",
        "//runtime/hip",
        "//runtime/image",
        "//runtime/registration:abi",
        "//sim/api:simulator",
        "//sim/check:checker",
    ],
)

# What a C or C++ program depends on: the public headers and libmgpu.so.
cc_library(
    name = "mgpu",
    srcs = [":libmgpu.so"],
    hdrs = ["//runtime:public_headers"],
    visibility = ["//visibility:public"],
    deps = ["//runtime:headers"],
)
