"""The repositories that mgpu needs, for its own WORKSPACE and for its users'."""

load("//third_party:mlir_stamp.bzl", "mlir_stamp")
load("//third_party:vendor_headers.bzl", "cuda_headers", "hip_headers")

def mgpu_dependencies():
    """Finds MLIR and the vendors' headers. A backend whose headers are missing is left out."""
    cuda_headers(name = "mgpu_cuda_headers")
    hip_headers(name = "mgpu_hip_headers")
    mlir_stamp(name = "mgpu_mlir")

def _native_python_rules(ctx):
    ctx.file("WORKSPACE")
    ctx.file("python/BUILD")
    ctx.file("python/defs.bzl", "".join([
        "{0} = native.{0}\n".format(rule)
        for rule in ["py_binary", "py_library", "py_runtime", "py_test"]
    ]))

_rules_python = repository_rule(_native_python_rules)

def offline_bazel_rules(name = None):
    """Supplies the rule sets that Bazel itself would download, from Debian's packages.

    Args:
      name: unused.
    """
    native.local_repository(name = "rules_cc", path = "/usr/share/bazel/rules/cc")
    native.local_repository(name = "bazel_skylib", path = "/usr/share/bazel/tools/skylib")

    # Bazel's built-in packages load these names, although nothing here is Python.
    _rules_python(name = "rules_python")
