load("@rules_cc//cc:defs.bzl", "cc_test")

cc_test(
    name = "pipeline_test",
    size = "small",
    srcs = ["pipeline_test.cc"],
    copts = ["-std=c++17"],
    # The lazy schedule would also show a missing wait as a wrong result.
    env = {
        "MGPU_BACKEND": "sim",
        "MGPU_CHECK": "error",
        "MGPU_SCHEDULE": "lazy",
    },
    deps = [
        "//:mgpu",
        "//runtime:headers",
        "//third_party:gtest_main",
    ],
)

filegroup(
    name = "files",
    srcs = ["pipeline_test.cc"],
    visibility = ["//visibility:public"],
)
