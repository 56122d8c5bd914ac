"""CUDA 11, 12 or 13, found when the program runs.

Importing this package loads nothing: each name is imported when it is first used.
"""

# Type checkers take this name as true. Importing `typing` for it would double Python's start.
# Nuitka would leave the modules below out of a bundle if it could tell that this is false.
TYPE_CHECKING = "TYPE_CHECKING" in globals()

_NAMES_BY_MODULE = {
    "_buffer": ("Buffer",),
    "_device": ("Device", "DeviceInfo", "synchronize"),
    "_errors": (
        "ClosedError",
        "CompileError",
        "Error",
        "FileError",
        "ForkedError",
        "NameNotFoundError",
        "NotAvailableError",
        "OutOfMemoryError",
    ),
    "_kernel": ("Kernel", "Parameter"),
    "_library": (
        "LibraryInfo",
        "__version__",
        "add_path",
        "available",
        "has_function",
        "include_dirs",
        "library_info",
        "library_path",
        "load",
        "loaded",
        "pin",
        "symbol",
        "report",
        "set_cuda_version",
        "set_log",
    ),
    "_linker": ("Linker",),
    "_module": ("Module",),
    "_pool": ("MemoryPool",),
    "_program": ("Program", "compile"),
    "_stream": ("Event", "Graph", "Stream"),
}
_PUBLIC_MODULES = ("cache", "raw")
# These import their framework, so `import *` leaves them out.
_FRAMEWORK_MODULES = ("jax", "torch")

if TYPE_CHECKING:
    from cuhitch import cache as cache
    from cuhitch import raw as raw
    from cuhitch._buffer import Buffer as Buffer
    from cuhitch._device import Device as Device
    from cuhitch._device import DeviceInfo as DeviceInfo
    from cuhitch._device import synchronize as synchronize
    from cuhitch._errors import ClosedError as ClosedError
    from cuhitch._errors import CompileError as CompileError
    from cuhitch._errors import Error as Error
    from cuhitch._errors import FileError as FileError
    from cuhitch._errors import ForkedError as ForkedError
    from cuhitch._errors import NameNotFoundError as NameNotFoundError
    from cuhitch._errors import NotAvailableError as NotAvailableError
    from cuhitch._errors import OutOfMemoryError as OutOfMemoryError
    from cuhitch._kernel import Kernel as Kernel
    from cuhitch._kernel import Parameter as Parameter
    from cuhitch._library import LibraryInfo as LibraryInfo
    from cuhitch._library import __version__ as __version__
    from cuhitch._library import add_path as add_path
    from cuhitch._library import available as available
    from cuhitch._library import has_function as has_function
    from cuhitch._library import include_dirs as include_dirs
    from cuhitch._library import library_info as library_info
    from cuhitch._library import library_path as library_path
    from cuhitch._library import load as load
    from cuhitch._library import loaded as loaded
    from cuhitch._library import pin as pin
    from cuhitch._library import report as report
    from cuhitch._library import set_cuda_version as set_cuda_version
    from cuhitch._library import set_log as set_log
    from cuhitch._library import symbol as symbol
    from cuhitch._linker import Linker as Linker
    from cuhitch._module import Module as Module
    from cuhitch._pool import MemoryPool as MemoryPool
    from cuhitch._program import Program as Program
    from cuhitch._program import compile as compile  # noqa: A004
    from cuhitch._stream import Event as Event
    from cuhitch._stream import Graph as Graph
    from cuhitch._stream import Stream as Stream
else:
    _MODULE_OF = {name: module for module, names in _NAMES_BY_MODULE.items() for name in names}
    __all__ = [*_MODULE_OF, *_PUBLIC_MODULES]  # noqa: PLE0604

    def __getattr__(name):
        if name in _PUBLIC_MODULES + _FRAMEWORK_MODULES:
            return __import__(f"cuhitch.{name}", fromlist=["__name__"])
        if name not in _MODULE_OF:
            raise AttributeError(f"module 'cuhitch' has no attribute {name!r}")
        value = getattr(__import__(f"cuhitch.{_MODULE_OF[name]}", fromlist=[name]), name)
        globals()[name] = value
        return value

    def __dir__():
        return sorted(__all__)
