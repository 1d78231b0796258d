"""A fuzz target, which is also a regression test."""

load("//bazel:cc.bzl", "mgpu_cc_binary", "mgpu_cc_library", "mgpu_cc_test")

def mgpu_fuzzer(name, corpus, deps):
    """Makes NAME_fuzzer, for `--config=fuzz`, and NAME_test, which replays the corpus.

    Args:
      name: NAME_fuzzer.cc defines `LLVMFuzzerTestOneInput`.
      corpus: labels of the inputs.
      deps: what that file includes.
    """
    mgpu_cc_library(
        name = name,
        testonly = True,
        srcs = [name + "_fuzzer.cc"],
        deps = deps + [":fuzzer"],
        alwayslink = True,
    )
    mgpu_cc_binary(
        name = name + "_fuzzer",
        testonly = True,
        linkopts = ["-fsanitize=fuzzer"],
        tags = ["manual"],
        deps = [name],
    )
    mgpu_cc_test(
        name = name + "_test",
        args = ["$(rootpaths %s)" % label for label in corpus],
        data = corpus,
        own_main = True,
        deps = [name, ":replay"],
    )
