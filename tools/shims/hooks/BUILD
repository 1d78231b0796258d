load("//bazel:cc.bzl", "mgpu_cc_binary")

package(default_visibility = ["//:__subpackages__"])

# Turns the calls that compilers' sanitizer passes insert into `mgpuCheckHostAccess`. It is a library
# of its own so that libmgpu.so never hides a real sanitizer's runtime.
mgpu_cc_binary(
    name = "libmgpu_hooks.so",
    srcs = [
        "address_pass.cc",
        "c_library.cc",
        "free.cc",
        "hooks.cc",
        "hooks.h",
        "runner_utils.cc",
        "thread_pass.cc",
    ],
    copts = [
        "-fno-builtin",
        "-fno-sanitize=all",
        "-mcx16",
    ],
    linkopts = [
        "-Wl,-soname,libmgpu_hooks.so",
        # libmgpu.so may be loaded later than this library.
        "-Wl,-z,lazy",
    ],
    linkshared = True,
    visibility = ["//visibility:public"],
    deps = [
        "//runtime:finding",
        "//runtime:headers",
        "//runtime:result",
    ],
)
