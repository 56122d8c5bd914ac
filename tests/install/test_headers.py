import pytest

from dev.places import ROOT
from dev.process import run
from generator.headers import OF_ENTRY_POINTS, declaring_headers
from generator.libraries import read_rows

C99 = ["cc", "-xc", "-std=c99", "-Wstrict-prototypes"]
CPP17 = ["c++", "-xc++", "-std=c++17"]
STRICT = ["-fsyntax-only", "-pedantic", "-Wall", "-Wextra", "-Wundef", "-Werror"]
NVIDIA = ["cuda.h", "cuda_runtime.h", "nvrtc.h"]
OURS = sorted(str(p.relative_to(ROOT / "include")) for p in (ROOT / "include").rglob("*.h*"))


def compile_alone(compiler, headers, tmp_path, *options):
    source = tmp_path / "source"
    # Twice, to try the guards; and C forbids a file with no declaration.
    source.write_text("".join(f"#include <{name}>\n" for name in headers * 2) + "int anything;\n")
    run(*compiler, *STRICT, *options, source)


@pytest.mark.parametrize("name", OURS)
def test_each_header_stands_alone(prefix, tmp_path, name):
    for compiler in [C99, CPP17] if name.endswith(".h") else [CPP17]:
        compile_alone(compiler, [name], tmp_path, f"-I{prefix}/include")


@pytest.mark.parametrize("release", ["11.8", "12.9", "13.0"])
@pytest.mark.parametrize("ours_first", [True, False])
def test_the_headers_sit_beside_nvidias(prefix, releases, tmp_path, release, ours_first):
    options = [f"-I{prefix}/include", f"-isystem{releases / release}/include"]
    assert (releases / release / "include/cuda.h").is_file()
    for compiler, pattern in [(C99, "*.h"), (CPP17, "*.h*")]:
        ours = [f"cuhitch/{path.name}" for path in (prefix / "include/cuhitch").glob(pattern)]
        compile_alone(compiler, ours + NVIDIA if ours_first else NVIDIA + ours, tmp_path, *options)


@pytest.mark.parametrize(
    "name",
    [
        "cuda_runtime.h",
        "cuComplex.h",
        *OF_ENTRY_POINTS,
        *declaring_headers(read_rows(ROOT / "src/api")),
    ],
)
def test_each_header_of_the_mirror_stands_alone(prefix, tmp_path, name):
    assert (prefix / "include/cuhitch-cuda" / name).is_file()
    options = [f"-I{prefix}/include", f"-I{prefix}/include/cuhitch-cuda"]
    for compiler in (C99, CPP17):
        compile_alone(compiler, [name, "cuhitch/cuhitch.h"], tmp_path, *options)
