"""`mgpu_test`, which docs/guides/bazel.md describes with examples."""

_HARDWARE_TAGS = {
    "cuda": "requires-gpu-nvidia",
    "hip": "requires-gpu-amd",
}

# Which MLIR and which libdevice, and on hardware, where the driver is and which GPUs are this test's.
_INHERITED = ["CUDA_HOME", "CUDA_PATH", "CUDA_ROOT", "MGPU_MLIR"]
_INHERITED_ON_HARDWARE = ["CUDA_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES", "LD_LIBRARY_PATH", "ROCR_VISIBLE_DEVICES"]

def _quote(word):
    return "'" + word.replace("'", "'\\''") + "'"

def _path(file):
    """The file's path from the test's working directory; never a name to look for on PATH."""
    return file.short_path if "/" in file.short_path else "./" + file.short_path

def _mgpu_test_impl(ctx):
    def expand(text):
        return ctx.expand_location(text, ctx.attr.data)

    words = [_path(ctx.executable._mgpu), "test", "--schedules=%d" % ctx.attr.schedules]
    if ctx.file.expected_output:
        words.append("--expect-output=" + ctx.file.expected_output.short_path)
    if ctx.attr.expected_finding:
        words.append("--expect-finding=" + ctx.attr.expected_finding)
    words += ["--expect-message=" + text for text in ctx.attr.expected_messages]
    words += [expand(flag) for flag in ctx.attr.flags]
    words += [ctx.file.src.short_path] if ctx.file.src else ["--", _path(ctx.executable.binary)]

    script = ctx.actions.declare_file(ctx.label.name + ".sh")
    ctx.actions.write(
        script,
        '#!/bin/sh\nexec {} "$@"\n'.format(" ".join([_quote(word) for word in words])),
        is_executable = True,
    )
    runfiles = ctx.runfiles(ctx.files.src + ctx.files.expected_output + ctx.files.data + ctx.files._mlir).merge_all([
        target[DefaultInfo].default_runfiles
        for target in [ctx.attr._mgpu, ctx.attr.binary] + ctx.attr.data
        if target
    ])
    return [
        DefaultInfo(executable = script, runfiles = runfiles),
        RunEnvironmentInfo(
            environment = {name: expand(value) for name, value in ctx.attr.env.items()},
            inherited_environment = [name for name in ctx.attr.env_inherit if name not in ctx.attr.env],
        ),
    ]

_mgpu_test = rule(
    implementation = _mgpu_test_impl,
    attrs = {
        "binary": attr.label(executable = True, cfg = "target"),
        "data": attr.label_list(allow_files = True),
        "env": attr.string_dict(),
        "env_inherit": attr.string_list(),
        "expected_finding": attr.string(),
        "expected_messages": attr.string_list(),
        "expected_output": attr.label(allow_single_file = True),
        "flags": attr.string_list(),
        "schedules": attr.int(),
        "src": attr.label(allow_single_file = [".mlir", ".mlirbc"]),
        "_mgpu": attr.label(default = Label("//tools:mgpu"), executable = True, cfg = "target"),
        "_mlir": attr.label(default = Label("@mgpu_mlir//:stamp"), allow_files = True),
    },
    test = True,
)

def mgpu_test(
        name,
        src = None,
        binary = None,
        expected_output = None,
        expected_finding = None,
        expected_messages = [],
        schedules = 1,
        shard_count = None,
        hardware = [],
        flags = [],
        env_inherit = [],
        size = "small",
        tags = [],
        **kwargs):
    """Runs a program on the simulator, with checks as errors.

    Args:
      name: the test's name.
      src: a `.mlir` file. Give this or `binary`.
      binary: an executable target that calls the `mgpu*` functions.
      expected_output: a file that holds what the program must print.
      expected_finding: the kind of finding that every run must have, such as "race"; or
        "schedule-dependent", if one schedule must pass and another fail.
      expected_messages: texts that the finding's message must contain.
      schedules: how many schedules to try: eager, lazy, then random ones.
      shard_count: over how many shards to split the schedules.
      hardware: "cuda", "hip" or both. Each adds the test `NAME_BACKEND`, which needs that GPU.
      flags: further flags of `mgpu run`. They may name `data` with `$(rootpath ...)`.
      env_inherit: as for any test.
      size: as for any test.
      tags: as for any test.
      **kwargs: `args`, `data`, `env`, `timeout` and what else any test takes.
    """
    if (src == None) == (binary == None):
        fail("mgpu_test %s: give either src or binary" % name)
    if type(schedules) != "int" or schedules < 1:
        fail("mgpu_test %s: schedules is a number from 1, not %r" % (name, schedules))
    if shard_count != None and shard_count > schedules:
        fail("mgpu_test %s: %d shards would split %d schedules" % (name, shard_count, schedules))
    if type(hardware) != "list":
        fail("mgpu_test %s: hardware is a list such as [\"cuda\"], not %r" % (name, hardware))
    if hardware and expected_finding:
        fail("mgpu_test %s: findings are the simulator's, so drop hardware or expected_finding" % name)

    common = dict(kwargs, src = src, binary = binary, expected_output = expected_output, size = size)
    _mgpu_test(
        name = name,
        env_inherit = env_inherit + _INHERITED,
        expected_finding = expected_finding,
        expected_messages = expected_messages,
        flags = flags,
        schedules = schedules,
        shard_count = shard_count,
        tags = tags,
        **common
    )
    for backend in hardware:
        if backend not in _HARDWARE_TAGS:
            fail("mgpu_test %s: hardware is \"cuda\" or \"hip\", not %r" % (name, backend))
        _mgpu_test(
            name = "%s_%s" % (name, backend),
            env_inherit = env_inherit + _INHERITED + _INHERITED_ON_HARDWARE,
            flags = flags + ["--backend=" + backend],
            schedules = 1,
            tags = tags + ["gpu", "manual", _HARDWARE_TAGS[backend]],
            **common
        )
