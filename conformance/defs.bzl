"""Running the conformance suite on libmgpu.so as a Bazel test."""

def conformance_test(name, backend, args = [], data = [], env = {}, size = "medium", **kwargs):
    """Runs the suite on one backend, and fails if that cannot be had or on any finding."""
    native.sh_test(
        name = name,
        srcs = [Label("//conformance:mgpu-conformance")],
        args = ["--library=$(rootpath //:libmgpu.so)", "--backend=" + backend] + args,
        data = data + [Label("//:libmgpu.so")],
        env = {"MGPU_CHECK": "error"} | env,
        size = size,
        **kwargs
    )
