"""The jumps of Arm, with the cross-built command and compiler, under the emulator."""

COMPILER = "aarch64-linux-gnu-gcc"


def test_a_program_for_arm_keeps_every_argument_and_fails_in_each_librarys_way(shop):
    sonames = ("libcusparse.so.12", "libcudnn.so.9", "libcupti.so.12", "libnppc.so.12")
    sparse, *_ = (shop.fake("added", soname, compiler=COMPILER) for soname in sonames)
    blas = shop.fake("toolkit", "libcublas.so.12", compiler=COMPILER)
    target = shop.folder / "toolkit/targets/sbsa-linux"
    (target / "include").mkdir(parents=True)
    (target / "include/cuda_runtime_api.h").write_text("#define CUDART_VERSION 12090\n")
    blas.parent.rename(target / "lib")
    root = shop.root("root", "--from", "toolkit", "--add", "added", CC=COMPILER)
    libraries = ("-lcusparse", "-lcublas", "-lcudnn", "-lcupti", "-lnppc", "-pthread")
    program = [*shop.command[:-1], shop.program(root, "calls.c", *libraries, compiler=COMPILER)]
    assert shop.run(*program, "threads", CUHITCH_CUSPARSE=sparse).startswith("285285 " * 16)
    assert shop.run(*program, "kinds").startswith("1001|0|libcudnn.so|15|libcupti.so|12")
    assert shop.run(*program, "blas", CUHITCH_CUBLAS="").startswith("0 12 0")
