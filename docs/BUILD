exports_files(["reference/instructions.md"])

PAGES = glob(["**/*.md"]) + ["//:README.md"]

PAGE_PATHS = ["$(rootpath %s)" % page for page in PAGES]

sh_test(
    name = "console_test",
    size = "medium",
    srcs = ["console_test.sh"],
    args = ["$(rootpath //packaging:tarball)"] + PAGE_PATHS,
    data = PAGES + [
        "//examples:files",
        "//packaging:tarball",
    ],
    tags = ["no-sanitizer"],
)

sh_test(
    name = "links_test",
    size = "small",
    srcs = ["links_test.sh"],
    args = PAGE_PATHS,
    data = PAGES + glob(["**/*.png"]) + [
        "//:LICENSE",
        "//examples:files",
    ],
)
