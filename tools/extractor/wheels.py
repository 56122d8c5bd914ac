"""Takes the headers out of NVIDIA's wheels, which are up to 600 MB, without downloading them."""

from __future__ import annotations

import io
import re
import subprocess
import sys
import tempfile
import urllib.request
import zipfile
from functools import cache
from pathlib import Path
from typing import Any

from generator.model import GeneratorError

_HEADER = re.compile(r"nvidia/\w+/include/([\w.]+\.h)")
_READ_AHEAD = 256 * 1024


class _RemoteFile(io.RawIOBase):
    """A file on a server that answers requests for ranges."""

    def __init__(self, url: str) -> None:
        self._url, self._position = url, 0
        self._size = int(self._request(0, 1).headers["Content-Range"].rpartition("/")[2])

    def _request(self, start: int, count: int) -> Any:
        request = urllib.request.Request(self._url)
        request.add_header("Range", f"bytes={start}-{start + count - 1}")
        response = urllib.request.urlopen(request, timeout=180)
        if "Content-Range" not in response.headers:
            raise OSError("the server gives no part of a file")
        return response

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = offset + (0, self._position, self._size)[whence]
        return self._position

    def readinto(self, buffer: Any) -> int:
        count = min(len(buffer), self._size - self._position)
        data = self._request(self._position, count).read() if count > 0 else b""
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)


@cache
def _links(package: str) -> dict[str, str]:
    """The wheel of each version for x86-64 Linux, on the index that pip is set to use."""
    command = [sys.executable, "-m", "pip", "index", "versions", "-vv", package]
    for tag in ("manylinux2014", *(f"manylinux_2_{minor}" for minor in range(17, 40))):
        command.append(f"--platform={tag}_x86_64")
    said = subprocess.run(command, capture_output=True, text=True, check=False).stdout
    found = re.findall(r"Found link (\S+\.whl)\S* .*version: (\S+)", said)
    return {version: url for url, version in found}


def fetch_headers(package: str, version: str, cache_folder: Path) -> Path:
    """Returns the folder that has them. Only the first call asks the network."""
    folder = cache_folder / f"{package}-{version}"
    if folder.is_dir():
        return folder
    if version not in _links(package):
        raise GeneratorError(f"pip finds no {package}=={version}; check the network and its index")
    cache_folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=cache_folder, prefix=".fetch-") as scratch:
        staged = Path(scratch, "include")
        staged.mkdir()
        try:
            remote = io.BufferedReader(_RemoteFile(_links(package)[version]), _READ_AHEAD)
            with zipfile.ZipFile(remote) as wheel:
                for match in filter(None, map(_HEADER.fullmatch, wheel.namelist())):
                    (staged / match[1]).write_bytes(wheel.read(match[0]))
        except OSError as error:
            raise GeneratorError(f"cannot read {package}=={version}: {error}") from None
        if not folder.is_dir():  # Another run may have finished first.
            staged.rename(folder)
    return folder
