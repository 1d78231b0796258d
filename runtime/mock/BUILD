load("//bazel:cc.bzl", "mgpu_cc_library", "mgpu_cc_test")

package(default_visibility = ["//bazel/layers:above_backends"])

# The whole C ABI over a GoogleMock backend. Link it in place of //:mgpu.
mgpu_cc_library(
    name = "mock",
    testonly = True,
    srcs = [
        "dispatcher.cc",
        "dispatcher.h",
        "mock_backend.cc",
    ],
    hdrs = ["mock_backend.h"],
    copts = ["-O0"],
    visibility = ["//visibility:public"],
    deps = [
        "//runtime:backend",
        "//runtime:headers",
        "//runtime:result",
        "//runtime/abi",
        "//third_party:gtest",
    ],
    # The ABI, which comes later on the link line, needs its `CreateBackend`.
    alwayslink = True,
)

mgpu_cc_test(
    name = "mock_backend_test",
    srcs = ["mock_backend_test.cc"],
    deps = [
        ":mock",
        "//runtime:headers",
        "//runtime:result",
    ],
)
