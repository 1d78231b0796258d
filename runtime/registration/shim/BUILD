# The vendors' registration functions, in a library of their own above libmgpu.so.

load("@rules_cc//cc:defs.bzl", "cc_library")
load("//bazel:cc.bzl", "mgpu_cc_binary", "mgpu_cc_test")

package(default_visibility = ["//bazel/layers:above_runtime"])

mgpu_cc_binary(
    name = "libmgpu_registration.so",
    srcs = ["vendor_entry_points.cc"],
    additional_linker_inputs = ["exports.map"],
    linkopts = [
        "-Wl,-soname,libmgpu_registration.so",
        "-Wl,--version-script=$(location exports.map)",
        # To tell its own functions from a real runtime's.
        "-Wl,-Bsymbolic-functions",
        "-Wl,-rpath,$$ORIGIN",
        "-Wl,-z,nodelete",
    ],
    linkshared = True,
    visibility = ["//visibility:public"],
    deps = [
        "//:mgpu",
        "//runtime:headers",
        "//runtime/driver:program_symbols",
        "//runtime/report:boundary",
    ],
)

# What a program that registers kernels depends on, beside //:mgpu.
cc_library(
    name = "shim",
    srcs = [":libmgpu_registration.so"],
    visibility = ["//visibility:public"],
    deps = ["//:mgpu"],
)

mgpu_cc_binary(
    name = "libfake_runtime.so",
    testonly = True,
    srcs = ["fake_runtime.cc"],
    linkshared = True,
    deps = ["//runtime:headers"],
)

mgpu_cc_test(
    name = "registration_test",
    srcs = ["registration_test.cc"],
    data = [":libfake_runtime.so"],
    env = {
        "FAKE_RUNTIME": "$(rootpath :libfake_runtime.so)",
        "MGPU_BACKEND": "sim",
        "MGPU_CHECK": "error",
    },
    deps = [
        ":shim",
        "//conformance/kernels",
        "//conformance/kernels:images",
        "//runtime:headers",
    ],
)
