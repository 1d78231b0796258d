"""Running the conformance suite on libmgpu.so as a Bazel test."""

# For a test that needs a GPU: `bazel test //...` leaves it out, and its result is never cached.
HARDWARE_TAGS = ["exclusive", "external", "local", "manual", "requires-gpu"]

def conformance_test(name, backend, args = [], data = [], env = {}, tags = []):
    """Runs the suite on one backend. It fails if that cannot be had, and on any error found."""
    brief = [] if "manual" in tags else ["--hold=5", "--litmus=100"]
    native.sh_test(
        name = name,
        srcs = [Label("//conformance:mgpu-conformance")],
        args = ["--library=$(rootpath //:libmgpu.so)", "--backend=" + backend] + brief + args,
        data = data + [Label("//:libmgpu.so")],
        env = {"MGPU_CHECK": "error"} | env,
        tags = tags,
    )
