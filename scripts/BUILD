sh_test(
    name = "dev_test",
    size = "small",
    srcs = ["dev_test.sh"],
    data = [
        "setup.sh",
        "//:.bazelversion",
        "//:dev",
    ],
)
