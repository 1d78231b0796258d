"""The module extension behind MODULE.bazel."""

load(":deps.bzl", "mgpu_dependencies")

vendors = module_extension(lambda _: mgpu_dependencies())
