"""Compiler flags for the code that runs for each op."""

HOT_COPTS = ["-fno-stack-protector"] + select({
    # With generic tuning, GCC clears a lane mask with a slow string instruction.
    Label("//sim/machine:x86_64"): ["-mtune=znver3"],
    "//conditions:default": [],
})
