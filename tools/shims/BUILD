# What runs inside the user's process, beside libmgpu.so.

load("//bazel:cc.bzl", "mgpu_cc_binary")

package(default_visibility = ["//:__subpackages__"])

mgpu_cc_binary(
    name = "launcher",
    srcs = ["launcher.cc"],
    deps = [
        "//runtime:finding",
        "//runtime:result",
    ],
)

# Shells and compilers load it too, so it needs no sanitizer's or C++ runtime.
mgpu_cc_binary(
    name = "libmgpu_redirect.so",
    srcs = ["redirect.cc"],
    copts = [
        "-fno-exceptions",
        "-fno-sanitize=all",
    ],
    linkopts = [
        "-fno-sanitize=all",
        "-Wl,--as-needed",
        "-Wl,-z,initfirst",
    ],
    linkshared = True,
)
