"""C++ rules with the project's flags, which thus hold in a user's workspace too."""

load("@rules_cc//cc:defs.bzl", "cc_binary", "cc_library", "cc_test")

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

def mgpu_cc_library(name, copts = [], **kwargs):
    """An optimized `cc_library` that is always linked statically."""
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
