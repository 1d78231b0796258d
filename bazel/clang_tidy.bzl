"""An aspect that runs clang-tidy, for `./dev lint`.

The output group `clang_tidy` checks each source with the headers that it includes. The group
`clang_tidy:PATH` checks one source or header.
"""

def _flags(context, copts):
    flags = ["-Wno-unknown-warning-option", "-Wno-ignored-optimization-argument"]
    only_for_gcc = ("--include=", "-mstringop-strategy=")  # The first names its prelude.
    flags += [flag for flag in copts if not flag.startswith(only_for_gcc)]
    flags += ["-D" + define for define in context.defines.to_list() + context.local_defines.to_list()]
    flags += ["-I" + path for path in context.includes.to_list()]
    flags += ["-iquote" + path for path in context.quote_includes.to_list()]
    flags += ["-isystem" + path for path in context.system_includes.to_list()]
    return flags

def _clang_tidy(target, ctx):
    if CcInfo not in target or target.label.workspace_name:
        return []
    attributes = ctx.rule.attr

    # An object file would have to be built first.
    files = [file for file in getattr(ctx.rule.files, "srcs", []) if file.extension != "o"]
    context = cc_common.merge_compilation_contexts(compilation_contexts = [
        dependency[CcInfo].compilation_context
        for dependency in [target] + getattr(attributes, "implementation_deps", []) + getattr(attributes, "deps", [])
    ])
    flags = _flags(context, getattr(attributes, "copts", []))
    flags += ["-D" + define for define in getattr(attributes, "local_defines", [])]
    flags.append('-DBAZEL_CURRENT_REPOSITORY=""')
    groups = {}
    stamps = []
    for source in depset(files + getattr(ctx.rule.files, "hdrs", [])).to_list():
        if source.extension not in ("c", "cc", "h") or not source.is_source:
            continue
        is_header = source.extension == "h"
        stamp = ctx.actions.declare_file("_tidy/{}/{}.ok".format(target.label.name, source.short_path))
        ctx.actions.run_shell(
            command = 'out=$(clang-tidy-22 --quiet "${@:2}" 2>&1) || { echo "$out"; exit 1; }; touch "$1"',
            arguments = [stamp.path, "--config-file=" + ctx.file._config.path, source.path, "--"] + flags +
                        (["-xc++", "-std=c++20"] if is_header else []),
            inputs = depset(files + [ctx.file._config], transitive = [context.headers]),
            outputs = [stamp],
            mnemonic = "ClangTidy",
            progress_message = "clang-tidy " + source.short_path,
            use_default_shell_env = True,
        )
        groups["clang_tidy:" + source.short_path] = depset([stamp])
        if not is_header:
            stamps.append(stamp)
    return [OutputGroupInfo(clang_tidy = depset(stamps), **groups)]

clang_tidy = aspect(
    implementation = _clang_tidy,
    attrs = {"_config": attr.label(default = "//:.clang-tidy", allow_single_file = True)},
)
