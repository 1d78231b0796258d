"""The release's number. MODULE.bazel, which can load no file, repeats it."""

VERSION = "0.1.0"
