exports_files(glob(["*.md"]))

sh_test(
    name = "console_test",
    size = "medium",
    srcs = ["console_test.sh"],
    args = ["$(rootpath //packaging:tarball) README.md"] + ["docs/" + page for page in glob(["*.md"])],
    data = glob(["*.md"]) + [
        "//:README.md",
        "//examples:files",
        "//packaging:tarball",
    ],
    tags = ["no-sanitizer"],
)
