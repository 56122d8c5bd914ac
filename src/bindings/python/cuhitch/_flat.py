"""The shared library, and its flat API as calls that raise.

ctypes releases the interpreter's lock around every one of them.
"""

from __future__ import annotations

import ctypes
import os
import sys

from cuhitch import _flat_declarations
from cuhitch._declarations import Types
from cuhitch._errors import CLASSES, Error, OutOfMemoryError
from cuhitch._flat_declarations import CONSTANTS, FUNCTIONS, LIBRARIES, RECORDS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any


def _library_path() -> str:
    name = "cuhitch.dll" if sys.platform == "win32" else "libcuhitch.so.1"
    # The build puts the library beside the generated modules, in an editable install too.
    # Nuitka moves it to the folder above.
    folder = os.path.dirname(_flat_declarations.__file__)
    paths = [os.path.join(place, name) for place in (folder, os.path.dirname(folder))]
    return next(filter(os.path.exists, paths), paths[0])


library = ctypes.CDLL(_library_path())
types = Types(RECORDS)

# Each of these lets go of memory that is no longer needed.
reclaimers: list[Callable[[], None]] = []

_shared_paths: set[str] = set()


def constants(prefix: str) -> dict[str, int]:
    """One family of constants, by the names that Python gives them: CUHITCH_IMAGE_PTX is "ptx"."""
    start = f"CUHITCH_{prefix}_"
    return {n[len(start) :].lower(): v for n, v in CONSTANTS.items() if n.startswith(start)}


def name_of(value: int, family: dict[str, int]) -> str:
    return next(name for name, number in family.items() if number == value)


DOMAINS = constants("DOMAIN") | LIBRARIES


def decode(text: bytes) -> str:
    # A compiler's log quotes the source, which need not be UTF-8.
    return text.decode("utf-8", "replace")


def error_for(
    status: int, operation: str, text: str = "", kind: type[Error] | None = None
) -> Error:
    name = decode(unchecked.status_name(status))
    message = text or f"{operation}: {decode(unchecked.status_message(status))} ({name})"
    kind = kind or CLASSES.get(name_of(unchecked.status_class(status), constants("CLASS")), Error)
    error = kind(message)
    error.operation, error.name, error.message = operation, name, message
    error.domain = name_of(unchecked.status_domain(status), DOMAINS)
    error.code = unchecked.status_code(status)
    return error


def last_error(status: int, operation: str, kind: type[Error] | None = None) -> Error:
    """The exception for the call that has just failed in this thread."""
    text, log = unchecked.last_error_summary(), unchecked.last_error_log()
    error = error_for(status, operation, decode(text), kind)
    error.log = decode(log)
    return error


def _raise_on_failure(status: int, function: Any, _arguments: object) -> None:
    if status:
        raise last_error(status, function.__name__)


class _Functions:
    """Attaches `cuhitch_NAME` when NAME is first asked for."""

    def __init__(self, *, raising: bool) -> None:
        self._raising = raising

    def __getattr__(self, name: str) -> Any:
        symbol = f"cuhitch_{name}"
        if symbol not in FUNCTIONS:
            raise AttributeError(name)
        function: Any = library[symbol]
        function.restype, *parameters = (types[part] for part in FUNCTIONS[symbol])
        function.argtypes = parameters
        if self._raising:
            function.errcheck = _raise_on_failure
        setattr(self, name, function)
        return function


api = _Functions(raising=True)
unchecked = _Functions(raising=False)


def function_address(name: str) -> int:
    return ctypes.cast(getattr(unchecked, name), ctypes.c_void_p).value or 0


def struct(name: str) -> Any:
    """A zeroed `cuhitch_NAME` that knows its size."""
    kind = types[f"cuhitch_{name}"]
    return kind(ctypes.sizeof(kind))


def get(kind: Any, function: Any, *arguments: object) -> Any:
    """Calls a function whose last parameter receives a scalar of this ctypes type."""
    output = kind()
    function(*arguments, ctypes.byref(output))
    return output.value


def wait(function: Any, subject: int) -> None:
    """Waits in short turns, between which Python sees to its signals."""
    done = ctypes.c_int32()
    output = ctypes.byref(done)
    while not done.value:
        function(subject, 20, output)


def get_struct(name: str, function: Any, *arguments: object) -> Any:
    output = struct(name)
    function(*arguments, ctypes.byref(output))
    return output


def get_bytes(function: Any, *arguments: object) -> bytes:
    """Calls a function that ends with (out, capacity, size)."""
    size = get(ctypes.c_uint64, function, *arguments, None, 0)
    output = ctypes.create_string_buffer(size + 1)
    size = get(ctypes.c_uint64, function, *arguments, output, size + 1)
    return output.raw[:size]


# For each library that keeps freed memory for itself, the call that gives it back.
_CACHE_CURES = {
    "torch": "torch.cuda.empty_cache()",
    "cupy": "cupy.get_default_memory_pool().free_all_blocks()",
}


def create(function: Any, *arguments: object) -> int:
    """Calls a function that gives a handle. Garbage may hold the memory that it lacks."""
    handle = ctypes.c_uint64()
    try:
        function(*arguments, ctypes.byref(handle))
    except OutOfMemoryError:
        collect_garbage()
    else:
        return handle.value
    try:
        function(*arguments, ctypes.byref(handle))
    except OutOfMemoryError as error:
        if cures := [cure for name, cure in _CACHE_CURES.items() if name in sys.modules]:
            error.message += f". Call {' and '.join(cures)}, and try again"
            error.args = (error.message,)
        raise
    return handle.value


def collect_garbage() -> None:
    import gc

    gc.collect()
    for reclaim in reclaimers:
        reclaim()


def share_sys_path() -> None:
    """Lets the search see NVIDIA's wheels. To be called before whatever may load a library."""
    for entry in sys.path:
        # A relative entry stands for the current folder, which is never searched.
        if isinstance(entry, str) and entry not in _shared_paths and os.path.isabs(entry):
            # This is refused once the search is over, and then the entry no longer matters.
            unchecked.search_add_python_path(os.fsencode(entry))
            _shared_paths.add(entry)


share_sys_path()
