import os
import re
import subprocess
from pathlib import Path

import pytest

HERE = Path(__file__).parent
_LIBRARIES = ("DRIVER", "RUNTIME", "NVRTC", "CUBLAS", "CUSPARSE", "CUDNN", "NCCL", "CUPTI")


class Workshop:
    """Makes roots, and builds and runs programs, shut off from this machine's CUDA."""

    def __init__(self, command, folder):
        self.command, self.folder = command, folder
        kept = {k: v for k, v in os.environ.items() if not re.match("CUHITCH|CUDA|LD_|CPATH", k)}
        self.env = kept | {f"CUHITCH_{name}": "none" for name in _LIBRARIES}

    def attempt(self, *command, cwd=None, **variables):
        return subprocess.run(
            command,
            cwd=cwd or self.folder,
            env=self.env | {name: str(value) for name, value in variables.items()},
            capture_output=True,
            text=True,
            check=False,
            timeout=300,
        )

    def run(self, *command, **options):
        done = self.attempt(*command, **options)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def root(self, name, *options, **variables):
        self.run(*self.command, "toolkit", name, *options, **variables)
        return self.folder / name

    def refusal(self, *arguments, **variables):
        done = self.attempt(*self.command, "toolkit", *arguments, **variables)
        assert done.returncode in (1, 2)
        return done.stderr

    def program(self, root, source, *options, name="program", compiler="cc"):
        paths = [f"-I{root}/include", f"-L{root}/lib64"]
        self.run(compiler, HERE / "programs" / source, "-o", name, *paths, *options)
        return self.folder / name

    def fake(self, folder, soname, *options, compiler="cc"):
        """A library of that name, from fakes/."""
        path = self.folder / folder / "lib" / soname
        path.parent.mkdir(parents=True, exist_ok=True)
        name, major = re.fullmatch(r"lib(\w+)\.so\.(\d+)", soname).groups()
        flags = ["-shared", "-fPIC", f"-Wl,-soname,{soname}", f"-DMAJOR={major}", *options]
        self.run(compiler, HERE / f"fakes/{name}.c", "-o", path, *flags)
        return path

    def linked(self, program):
        """The libraries of NVIDIA's or ours without which it does not start."""
        return re.findall(r"NEEDED.*\[(lib(?:cu|nv|nccl).*)\]", self.run("readelf", "-d", program))


@pytest.fixture(scope="session")
def command():
    return os.environ["CUHITCH_TEST_COMMAND"].split("\n")


@pytest.fixture
def shop(command, tmp_path):
    return Workshop(command, tmp_path)


@pytest.fixture(scope="session")
def shared_shop(command, tmp_path_factory):
    return Workshop(command, tmp_path_factory.mktemp("shared"))


@pytest.fixture(scope="session")
def releases():
    return Path(os.environ["CUHITCH_TEST_RELEASES"])


@pytest.fixture(scope="session")
def toolkits():
    """Real ones, with nvcc: CUDA 12.9 from conda-forge, and 13.0 from NVIDIA's wheels."""
    return {kind: Path(os.environ[f"CUHITCH_TEST_{kind.upper()}"]) for kind in ("conda", "pip")}


@pytest.fixture(scope="session")
def roots(shared_shop, toolkits):
    made = {kind: shared_shop.root(kind, "--from", path) for kind, path in toolkits.items()}
    return made | {"mirror": shared_shop.root("mirror", "--cuda", "12.9")}
