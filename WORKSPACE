workspace(name = "mgpu")

load("//bazel:deps.bzl", "mgpu_dependencies", "offline_bazel_rules")

offline_bazel_rules()

mgpu_dependencies()
