"""C++ rules with the project's flags, which thus hold in a user's workspace too."""

load("@rules_cc//cc:defs.bzl", "cc_binary", "cc_library", "cc_test")
load(":prelude.bzl", "prelude")

_COPTS = [
    "-std=c++20",
    "-Wall",
    "-Wextra",
    "-Wno-missing-field-initializers",
    # A fused multiply-add rounds differently from the two instructions it replaces.
    "-ffp-contract=off",
    "-fvisibility=hidden",
    "-fvisibility-inlines-hidden",
]

# The simulator is too slow to use unoptimized, whatever the compilation mode.
_OPTIMIZE = select({
    Label("//bazel:unoptimized"): [],
    "//conditions:default": ["-O2"],
})

def _with_gcc(values):
    return select({Label("//bazel:gcc"): values, "//conditions:default": []})

def mgpu_prelude(name, copts = [], **kwargs):
    """The standard headers, precompiled for the libraries that have these `copts`."""
    prelude(name = name, copts = _COPTS + _OPTIMIZE + copts, tags = ["manual"], **kwargs)

def mgpu_cc_library(name, copts = [], prelude = True, **kwargs):
    """An optimized `cc_library` that is always linked statically.

    Args:
      name: as for `cc_library`.
      copts: flags beyond the project's.
      prelude: an `mgpu_prelude` with the same `copts`, or False for none. By default, a library
        without `copts` gets the common one. clang and clang-tidy go without, and so notice a
        missing include.
      **kwargs: as for `cc_library`.
    """
    if prelude == True:
        prelude = Label("//bazel:prelude") if copts == [] else False
    if prelude:
        label = native.package_relative_label(prelude)
        copts = copts + _with_gcc(["--include={}/{}.h".format(label.package, label.name)])
        kwargs["additional_compiler_inputs"] = kwargs.get("additional_compiler_inputs", []) + _with_gcc([label])
    cc_library(name = name, copts = _COPTS + _OPTIMIZE + copts, linkstatic = True, **kwargs)

def mgpu_cc_binary(name, copts = [], **kwargs):
    """An optimized `cc_binary`."""
    cc_binary(name = name, copts = _COPTS + _OPTIMIZE + copts, **kwargs)

def mgpu_cc_test(name, copts = [], deps = [], size = "small", own_main = False, **kwargs):
    """A GoogleTest binary. Its own sources are unoptimized, since they then compile faster."""
    cc_test(
        name = name,
        copts = _COPTS + copts,
        deps = deps + [Label("//third_party:gtest")] + ([] if own_main else [Label("//third_party:gtest_main")]),
        linkstatic = True,
        size = size,
        **kwargs
    )
