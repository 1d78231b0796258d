"""Flags for the inner loops of the kernel checker."""

# Copying a small struct with wide loads just after it was built stalls the processor.
COPTS = ["-fno-tree-slp-vectorize"]
