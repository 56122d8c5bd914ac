"""Finding and loading NVIDIA's libraries, and the doctor's report."""

from __future__ import annotations

import ctypes
import os

from cuhitch import _checks, _flat
from cuhitch._flat import (
    api,
    constants,
    create,
    decode,
    get,
    get_bytes,
    get_struct,
    share_sys_path,
    unchecked,
)
from cuhitch._flat_declarations import LIBRARIES
from cuhitch._resource import Record, Resource

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any

__version__ = decode(unchecked.version())

REPORT_FLAGS = constants("REPORT")


class LibraryInfo(Record):
    """A loaded library. The version is "major.minor", or just "11"."""

    __module__ = "cuhitch"

    path: str
    version: str


def _number(library: str) -> int:
    name = library.lower() if isinstance(library, str) else library
    return _checks.choice(name, "library", LIBRARIES)


def load(library: str, *, major: int | None = None) -> LibraryInfo:
    """Loads a library, such as "cudnn", now. With `major` it takes only that version of it."""
    share_sys_path()
    if major is None:
        api.library_load(_number(library))
    else:
        api.library_load_major(_number(library), _checks.int32(major, "major"))
    info = library_info(library)
    assert info is not None
    return info


def library_info(library: str) -> LibraryInfo | None:
    """Describes a library if it is loaded. Loads nothing."""
    number = _number(library)
    info = get_struct("library_info", api.library_get_info, number)
    if not info.loaded:
        return None
    version = ".".join(str(part) for part in (info.version_major, info.version_minor) if part >= 0)
    return LibraryInfo(path=os.fsdecode(info.path), version=version)


def loaded(library: str) -> bool:
    """Whether a library has been loaded."""
    return library_info(library) is not None


def symbol(library: str, name: str) -> int:
    """The address of exactly this symbol, for ctypes. Loads the library if need be."""
    share_sys_path()
    address: int = get(
        ctypes.c_void_p, api.library_get_symbol, _number(library), _checks.text(name, "name")
    )
    return address


def library_path() -> str:
    """This package's libcuhitch, for ctypes or for a linker."""
    return _flat.library._name


def include_dirs() -> list[str]:
    """The folders of cuhitch's headers and of the mirror's, for a C compiler."""
    folder = os.path.join(os.path.dirname(library_path()), "include")
    return [folder, os.path.join(folder, "cuhitch-cuda")]


def pin(library: str, path: _checks.Path | None) -> None:
    """Takes exactly this file. "none" acts as if the library were absent; None removes the pin."""
    number = _number(library)
    api.library_pin(number, None if path is None else _checks.path(path, "path"))


def add_path(path: _checks.Path) -> None:
    """Adds a toolkit root or a library folder to the search."""
    api.search_add_path(_checks.path(path, "path"))


def set_cuda_version(version: str | None) -> None:
    """Takes only this toolkit version, such as "12" or "12.4". None removes the setting."""
    api.search_set_cuda_version(_checks.optional_text(version, "version"))


def set_log(*, search: bool = False, calls: bool = False, memory: bool = False) -> None:
    """Chooses what is printed to standard error."""
    api.log_set(_checks.flags(constants("LOG"), search=search, calls=calls, memory=memory))


def has_function(name: str) -> bool:
    """Whether `raw` can make this call here, such as "cudaMallocAsync"."""
    share_sys_path()
    return bool(unchecked.has_function(_checks.text(name, "name")))


def available() -> bool:
    """Whether a GPU can be used. Never raises, and the process can still fork afterwards."""
    answer = ctypes.c_int32()
    return unchecked.device_is_available(ctypes.byref(answer)) == 0 and answer.value == 1


class Report(Resource):
    __slots__ = ()
    _noun = "report"

    def __init__(self, flags: int, required: Iterable[str] = ()) -> None:
        share_sys_path()
        self._own(create(api.report_create_requiring, flags, ",".join(required).encode()))

    def passed(self) -> bool:
        return bool(get(ctypes.c_int32, api.report_get_passed, self._handle))

    def json(self) -> str:
        return decode(get_bytes(api.report_get_json, self._handle))

    def text(self) -> str:
        return decode(get_bytes(api.report_get_text, self._handle))


def report(*, init: bool = True) -> dict[str, Any]:
    """The doctor's report. With init=False it leaves CUDA uninitialised, and out the devices."""
    import json

    with Report(_checks.flags(REPORT_FLAGS, no_init=not init)) as made:
        parsed: dict[str, Any] = json.loads(made.json())
    return parsed
