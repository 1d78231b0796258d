load("//bazel:cc.bzl", "mgpu_cc_library", "mgpu_cc_test")

package(default_visibility = ["//bazel/layers:above_backends"])

# For a file that defines exported functions.
mgpu_cc_library(
    name = "entry",
    srcs = [
        "entry.cc",
        "runtime.cc",
    ],
    hdrs = [
        "entry.h",
        "runtime.h",
    ],
    deps = [
        "//runtime:backend",
        "//runtime:call",
        "//runtime:headers",
        "//runtime:options",
        "//runtime:result",
        "//runtime/fault:faulty_backend",
        "//runtime/report:boundary",
        "//runtime/report:output",
        "//runtime/report:output_file",
        "//runtime/report:place",
        "//runtime/report:render",
        "//runtime/report:reporter",
        "//runtime/trace",
        "//runtime/trace:trace_file",
        "//support:probed_memory",
        "//support:text",
    ],
)

mgpu_cc_library(
    name = "memref",
    srcs = ["memref.cc"],
    hdrs = ["memref.h"],
    deps = [
        "//runtime:headers",
        "//runtime:result",
        "//support:probe",
    ],
)

# The exported functions. Whoever links them defines runtime/backend_factory.h.
mgpu_cc_library(
    name = "abi",
    srcs = [
        "extensions_abi.cc",
        "launch_abi.cc",
        "memory_abi.cc",
        "sparse_abi.cc",
        "stream_abi.cc",
        "tensor_map_abi.cc",
    ],
    deps = [
        ":entry",
        ":memref",
        "//runtime:backend",
        "//runtime:call",
        "//runtime:finding",
        "//runtime:headers",
        "//runtime:thread_clock",
        "//runtime/report:boundary",
        "//support:format",
        "//support:probe",
    ],
    alwayslink = True,
)

mgpu_cc_test(
    name = "exceptions_test",
    size = "medium",
    srcs = ["exceptions_test.cc"],
    # It replaces `operator new`.
    tags = ["no-sanitizer"],
    deps = [
        "//conformance/kernels:images",
        "//runtime:headers",
        "//runtime/registration/shim",
    ],
)

LIBRARIES = [
    "//tools/shims/hooks:libmgpu_hooks.so",
    "//:libmgpu.so",
    "//runtime/registration/shim:libmgpu_registration.so",
]

sh_test(
    name = "static_tls_test",
    size = "small",
    srcs = ["static_tls_test.sh"],
    args = ["$(rootpath {})".format(library) for library in LIBRARIES],
    data = LIBRARIES,
    tags = ["no-sanitizer"],
)
