load("//bazel:cc.bzl", "mgpu_cc_binary")

package(default_visibility = ["//:__subpackages__"])

# Turns the calls that compilers' sanitizer passes insert into `mgpuCheckHostAccess`, and
# synchronization into `mgpuNoteHostSync`. It is a library of its own
# so that libmgpu.so never hides a real sanitizer's runtime.
mgpu_cc_binary(
    name = "libmgpu_hooks.so",
    srcs = [
        "address_pass.cc",
        "async_runtime.cc",
        "c_library.cc",
        "free.cc",
        "hooks.cc",
        "hooks.h",
        "loaded_object.cc",
        "loaded_object.h",
        "posix_threads.cc",
        "runner_utils.cc",
        "synchronization.cc",
        "synchronization.h",
        "thread_pass.cc",
        "x86.cc",
        "x86.h",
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
