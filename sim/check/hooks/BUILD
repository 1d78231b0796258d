load("//bazel:cc.bzl", "mgpu_cc_binary", "mgpu_cc_library", "mgpu_cc_test")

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
        "//runtime:headers",
        "//runtime:result",
    ],
)

mgpu_cc_library(
    name = "instrumented_programs",
    testonly = True,
    srcs = ["instrumented_programs.cc"],
    hdrs = ["instrumented_programs.h"],
    copts = [
        "-fno-sanitize=all",
        "-fsanitize=thread",
    ],
)

mgpu_cc_test(
    name = "hooks_test",
    srcs = [
        "hooks_test.cc",
        ":libmgpu_hooks.so",
    ],
    # The hooks take the place of a sanitizer's runtime.
    tags = ["no-sanitizer"],
    deps = [
        ":instrumented_programs",
        "//sim/check/testing:gpu",
        "//sim/check/testing:process",
    ],
)
