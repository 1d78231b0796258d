# Who may depend on each layer. docs/architecture.md draws the arrows. Each package takes its
# default visibility from here, so a wrong arrow fails the build.

package_group(
    name = "above_support",
    packages = ["//..."],
)

package_group(
    name = "above_runtime",
    packages = [
        "-//support/...",
        "//...",
    ],
)

# The root wires the parts into libmgpu.so, and tests may take any of them.
package_group(
    name = "top",
    packages = [
        "//",
        "//tests/...",
    ],
)

# For the C ABI, and the backends other than the simulator.
package_group(
    name = "above_backends",
    includes = [":top"],
    packages = ["//runtime/..."],
)

package_group(
    name = "above_device",
    includes = [":top"],
    packages = ["//sim/api/..."],
)

package_group(
    name = "above_front_ends",
    includes = [":above_device"],
    packages = ["//sim/device/..."],
)

package_group(
    name = "above_ptx",
    includes = [":above_front_ends"],
    packages = ["//sim/ptx/..."],
)

# Any new folder under sim is a front end.
package_group(
    name = "above_machine",
    includes = [":top"],
    packages = [
        "-//sim/check/...",
        "-//sim/kernel/...",
        "-//sim/memory/...",
        "-//sim/numeric/...",
        "-//sim/stream/...",
        "//sim/...",
    ],
)

package_group(
    name = "above_checkers",
    includes = [":top"],
    packages = ["//sim/check/..."],
)

package_group(
    name = "above_streams",
    includes = [
        ":above_checkers",
        ":above_front_ends",
    ],
)

package_group(
    name = "above_seam",
    includes = [
        ":above_checkers",
        ":above_machine",
    ],
)

package_group(
    name = "above_memory",
    includes = [
        ":above_seam",
        ":above_streams",
    ],
    packages = ["//sim/stream/..."],
)

# For parts that the command and the benchmarks share with the simulator.
package_group(
    name = "outside_the_library",
    packages = [
        "//bench/...",
        "//conformance/...",
        "//tools/...",
    ],
)
