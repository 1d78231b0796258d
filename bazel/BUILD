load(":cc.bzl", "mgpu_prelude")

# `--define=mgpu_optimize=0` leaves the optimization level to the command line.
config_setting(
    name = "unoptimized",
    define_values = {"mgpu_optimize": "0"},
    visibility = ["//:__subpackages__"],
)

config_setting(
    name = "gcc",
    flag_values = {"@bazel_tools//tools/cpp:compiler": "gcc"},
    visibility = ["//:__subpackages__"],
)

mgpu_prelude(
    name = "prelude",
    visibility = ["//:__subpackages__"],
)
