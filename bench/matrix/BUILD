load("//bazel:cc.bzl", "mgpu_cc_binary")

mgpu_cc_binary(
    name = "matrix",
    srcs = ["matrix_benchmark.cc"],
    data = ["products.ptx"],
    env = {"MGPU_BACKEND": "sim"},
    deps = [
        "//:mgpu",
        "//runtime:headers",
        "//sim/numeric",
        "//support:random",
        "//third_party:benchmark",
    ],
)
