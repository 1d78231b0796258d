load("//bazel:cc.bzl", "mgpu_cc_binary")
load("//third_party:vendors.bzl", "NEEDS_HIP_HEADERS")

package(default_visibility = ["//:__subpackages__"])

mgpu_cc_binary(
    name = "libamdhip64.so.7",
    testonly = True,
    srcs = ["libamdhip64.cc"],
    copts = ["-O0"],
    linkshared = True,
    target_compatible_with = NEEDS_HIP_HEADERS,
    deps = [
        "//runtime:backend",
        "//runtime:options",
        "//runtime:result",
        "//tests/drivers:simulated_device",
        "//third_party:hip_headers",
    ],
)
