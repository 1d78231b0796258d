# `--define=mgpu_optimize=0` leaves the optimization level to the command line.
config_setting(
    name = "unoptimized",
    define_values = {"mgpu_optimize": "0"},
    visibility = ["//:__subpackages__"],
)
