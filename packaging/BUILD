load("@rules_cc//cc:defs.bzl", "cc_binary")
load("//bazel:version.bzl", "VERSION")

[
    genrule(
        name = "fill_in_" + file,
        srcs = [file + ".in"],
        outs = [file],
        cmd = "sed s/@VERSION@/%s/ $< >$@" % VERSION,
    )
    for file in [
        "mgpu.pc",
        "mgpuConfigVersion.cmake",
    ]
]

# tools/program/installation.cc and the package files rely on this layout.
LAYOUT = {
    "bin": [
        "//conformance:mgpu-conformance",
        "//tools:mgpu",
    ],
    "include/mgpu": ["//runtime:public_headers"],
    "lib": [
        "//:libmgpu.so",
        "//runtime/registration/shim:libmgpu_registration.so",
        "//tools/shims/hooks:libmgpu_hooks.so",
    ],
    "lib/cmake/mgpu": [
        "mgpuConfig.cmake",
        "mgpuConfigVersion.cmake",
    ],
    "lib/pkgconfig": ["mgpu.pc"],
    "libexec/mgpu": [
        "//tools/shims:launcher",
        "//tools/shims:libmgpu_redirect.so",
    ],
    "share/doc/mgpu": ["//:LICENSE"],
}

genrule(
    name = "tarball",
    srcs = [file for files in LAYOUT.values() for file in files],
    outs = ["mgpu.tar.gz"],
    cmd = "$(location make_tarball.sh) $@ " + " ".join([
        "{}/ $(locations {})".format(directory, file)
        for directory, files in LAYOUT.items()
        for file in files
    ]),
    tools = ["make_tarball.sh"],
    visibility = ["//docs:__pkg__"],
)

cc_binary(
    name = "consumer",
    srcs = ["testdata/consumer.c"],
    visibility = ["//tests:__pkg__"],
    deps = ["//:mgpu"],
)

sh_test(
    name = "tarball_test",
    size = "medium",
    srcs = ["tarball_test.sh"],
    args = ["$(rootpath :tarball)"],
    data = [
        "exported_symbols.txt",
        "testdata/CMakeLists.txt",
        "testdata/consumer.c",
        ":tarball",
        "//:MODULE.bazel",
        "//examples:files",
    ],
    tags = ["no-sanitizer"],
)

sh_test(
    name = "cmake_test",
    size = "small",
    srcs = ["cmake_test.sh"],
    data = [
        "mgpuConfig.cmake",
        "mgpuConfigVersion.cmake.in",
    ],
)
