"""Flags for the inner loops of the kernel checker."""

# Copying a small struct with wide loads just after it was built stalls the processor.
COPTS = ["-fno-tree-slp-vectorize"] + select({
    # With generic tuning, GCC clears a message or a lane mask with a slow string instruction.
    # Tuning for one processor would cure that too, but then it scans bits with the slow `bsf`.
    Label("//sim/check/kernel/history:gcc_x86_64"): ["-mstringop-strategy=libcall"],
    "//conditions:default": [],
})
