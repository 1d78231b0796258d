"""A precompiled header, which spares GCC a third of its work on most files."""

load("@bazel_tools//tools/cpp:toolchain_utils.bzl", "find_cpp_toolchain", "use_cpp_toolchain")

# Nothing of the project's own, so that no edit makes it stale.
_HEADERS = """
    algorithm array atomic bit chrono cmath condition_variable cstdint cstring deque functional map
    memory mutex optional set span string string_view thread tuple unordered_map unordered_set vector
    fmt/core.h tl/expected.hpp
""".replace("\n", " ").split(" ")

def _prelude(ctx):
    header = ctx.actions.declare_file(ctx.label.name + ".h")
    compiled = ctx.actions.declare_file(ctx.label.name + ".h.gch")
    ctx.actions.write(header, "".join(["#include <%s>\n" % name for name in _HEADERS if name]))

    toolchain = find_cpp_toolchain(ctx)
    action = dict(
        action_name = "c++-compile",
        feature_configuration = cc_common.configure_features(
            ctx = ctx,
            cc_toolchain = toolchain,
            requested_features = ctx.features,
            unsupported_features = ctx.disabled_features,
        ),
    )
    variables = cc_common.create_compile_variables(
        cc_toolchain = toolchain,
        feature_configuration = action["feature_configuration"],
        source_file = header.path,
        output_file = compiled.path,
        use_pic = True,
        user_compile_flags = ctx.fragments.cpp.copts + ctx.fragments.cpp.cxxopts + ctx.attr.copts + ["-xc++-header"],
    )
    ctx.actions.run(
        executable = cc_common.get_tool_for_action(**action),
        arguments = cc_common.get_memory_inefficient_command_line(variables = variables, **action),
        env = cc_common.get_environment_variables(variables = variables, **action),
        inputs = depset([header], transitive = [toolchain.all_files]),
        outputs = [compiled],
        mnemonic = "CppPrecompile",
        progress_message = "Precompiling " + header.short_path,
        use_default_shell_env = True,
    )

    # GCC takes NAME.h.gch in place of NAME.h if it fits the flags, and else reads NAME.h.
    return [DefaultInfo(files = depset([header, compiled]))]

prelude = rule(
    implementation = _prelude,
    attrs = {
        "copts": attr.string_list(),
        "_cc_toolchain": attr.label(default = "@bazel_tools//tools/cpp:current_cc_toolchain"),
    },
    fragments = ["cpp"],
    toolchains = use_cpp_toolchain(),
)
