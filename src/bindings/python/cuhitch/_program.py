"""Compiling CUDA C++, and the result."""

from __future__ import annotations

import atexit
import ctypes
import os
import time
from _thread import RLock, get_ident

from cuhitch import _checks
from cuhitch._context import context_on, current_device
from cuhitch._errors import ClosedError, Error
from cuhitch._flat import (
    api,
    constants,
    create,
    decode,
    error_for,
    get,
    get_bytes,
    get_struct,
    share_sys_path,
    struct,
)
from cuhitch._module import Module
from cuhitch._resource import Resource

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Mapping
    from typing import Any, TypeVar

    from cuhitch._buffer import Buffer
    from cuhitch._kernel import Kernel, Parameter

    T = TypeVar("T")

_FLAGS = constants("COMPILE")
# The process and the thread of each compile that is under way, and the thread that is exiting.
_compiling: set[tuple[int, int]] = set()
_exiting: list[int] = []


@atexit.register
def _wait_for_compiles() -> None:
    """The library waits in exit() too, but that is too late while a thread is loading NVRTC."""
    _exiting.append(get_ident())
    while any(process == os.getpid() for process, _ in _compiling.copy()):
        time.sleep(0.001)


class Program(Resource):
    """Device code from compile(), Linker.link() or load(). It belongs to no device."""

    __module__ = "cuhitch"
    __slots__ = ("_loading", "_modules")
    _noun = "program"

    # By context, so that all kernels there see the same global variables.
    _modules: dict[int, Module]
    _loading: RLock

    def __init__(self) -> None:
        raise TypeError("a Program comes from cuhitch.compile, Program.load or Linker.link")

    @staticmethod
    def _adopt(handle: int) -> Program:
        program = Program.__new__(Program)
        program._modules, program._loading = {}, RLock()
        return program._own(handle)

    @staticmethod
    def load(path: _checks.Path) -> Program:
        """Reads what save() or `cuhitch compile` wrote. It needs neither NVRTC nor a GPU."""
        return Program._adopt(create(api.program_load_file, _checks.path(path, "path")))

    def save(self, path: _checks.Path) -> None:
        """Writes the fatbinary."""
        image = self.fatbinary
        with open(_checks.path(path, "path"), "wb") as file:
            file.write(image)

    def _info(self) -> Any:
        return get_struct("program_info", api.program_get_info, self._handle)

    @property
    def fatbinary(self) -> bytes:
        """The code for all its architectures, with its kernels' names and parameter types."""
        return get_bytes(api.program_get_fatbinary, self._handle)

    @property
    def cubin(self) -> bytes:
        """The machine code. A program that has none raises, and says why."""
        return get_bytes(api.program_get_cubin, self._handle)

    @property
    def ptx(self) -> str:
        """The PTX text. A program that has none raises, and says why."""
        return decode(get_bytes(api.program_get_ptx, self._handle))

    @property
    def log(self) -> str:
        """The compiler's warnings, or an empty text."""
        return decode(get_bytes(api.program_get_log, self._handle))

    @property
    def cached(self) -> bool:
        """Whether it came from the kernel cache."""
        return bool(self._info().cached)

    @property
    def arch(self) -> str:
        """What it was compiled for: "sm_90", or "compute_90" if it has PTX alone."""
        return decode(self._info().arch)

    @property
    def archs(self) -> list[str]:
        """All that it was compiled for, from the earliest on."""
        return decode(get_bytes(api.program_get_archs, self._handle)).split(",")

    def parameters(self, name: str) -> tuple[Parameter, ...]:
        """A kernel's parameters. It needs no GPU."""
        from cuhitch._kernel import Parameter

        kernel = self._handle, _checks.text(name, "name")
        count = get(ctypes.c_int32, api.program_get_parameter_count, *kernel)
        return tuple(
            Parameter._of(get_struct("parameter_info", api.program_get_parameter_info, *kernel, at))
            for at in range(count)
        )

    def lowered_name(self, name: str) -> str:
        """The symbol that one of compile()'s `names` became."""
        encoded = _checks.text(name, "name")
        return decode(get_bytes(api.program_get_lowered_name, self._handle, encoded))

    def kernel(self, name: str, *, signature: str | None = None) -> Kernel:
        """A kernel, by its name or by one of `names`. Loads the code once for each context."""
        return self._kernel_on(current_device(), name, signature)

    def _kernel_on(self, device: int, name: str, signature: str | None) -> Kernel:
        kernel = self._ask_module(device, lambda module: module.kernel(name, signature=signature))
        kernel._source = self
        return kernel

    def global_variable(self, name: str) -> Buffer:
        """A __device__ or __constant__ variable, as the kernels of kernel() see it."""
        return self._ask_module(current_device(), lambda module: module.global_variable(name))

    def _code(self) -> bytes:
        try:
            return self.fatbinary
        except Error:
            # Code for a link has no fatbinary. A closed program fails here too.
            return get_bytes(api.program_save, self._handle)

    def __reduce__(self) -> Any:
        return _restore, (get_bytes(api.program_save, self._handle),)

    def _ask_module(self, device: int, question: Callable[[Module], T]) -> T:
        context = context_on(device)
        with self._loading:
            if context in self._modules:
                try:
                    return question(self._modules[context])
                except ClosedError:
                    # The device was reset, and its new context has the old one's address.
                    del self._modules[context]
            module = self._modules[context] = Module.__new__(Module)._load(device, self)
            # That would be a cycle, which only the collector could free.
            module._source._image = b""
            return question(module)

    def _release(self) -> None:
        super()._release()
        self._modules = {}

    def _describe(self) -> str:
        return f"for {' '.join(self.archs)}{', from the cache' if self.cached else ''}"


def _restore(saved: bytes) -> Program:
    return Program._adopt(create(api.program_restore, saved, len(saved)))


def _content(value: object, name: str) -> bytes:
    if isinstance(value, str):
        return value.encode("utf-8", "surrogateescape")
    if not isinstance(value, (bytes, bytearray, memoryview)):
        raise _checks.wrong_type(name, "a str or bytes", value)
    return bytes(value)


def _joined_archs(arch: str | Iterable[str] | None) -> bytes | None:
    if arch is None or isinstance(arch, str):
        return _checks.optional_text(arch, "arch")
    archs = [_checks.text(each, "arch") for each in _checks.several(arch, "arch")]
    if not archs:
        raise ValueError("arch must name at least one architecture")
    return b",".join(archs)


def compile(  # noqa: A001
    source: str | bytes,
    *,
    name: str | None = None,
    arch: str | Iterable[str] | None = None,
    options: Iterable[str] = (),
    headers: Mapping[str, str | bytes] | None = None,
    include_dirs: Iterable[_checks.Path] = (),
    names: Iterable[str] = (),
    cache: bool = True,
) -> Program:
    """Compiles CUDA C++, or finds it in the kernel cache.

    `arch` is such as "sm_80", a list of those, or "all". By default the current device is asked,
    which initialises CUDA.
    `headers` maps a name to its text. `names` are templates to instantiate, such as "scale<float>".
    """
    content = _content(source, "source")
    if headers is not None and not hasattr(headers, "items"):
        raise _checks.wrong_type("headers", "a dict from name to text", headers)
    files = list(headers.items()) if headers else []
    sources = [_content(text, f"the header {file}") for file, text in files]
    lists = {
        "options": [_checks.text(o, "an option") for o in _checks.several(options, "options")],
        "include_dirs": [
            _checks.path(d, "a folder") for d in _checks.several(include_dirs, "include_dirs")
        ],
        "names": [_checks.text(n, "a name") for n in _checks.several(names, "names")],
        "header_names": [_checks.text(file, "a header's name") for file, _ in files],
        "header_sources": sources,
    }
    # The struct holds bare addresses, so these arrays must live until the call is over.
    arrays: dict[str, Any] = {key: (ctypes.c_char_p * len(v))(*v) for key, v in lists.items()}
    arrays["header_sizes"] = (ctypes.c_uint64 * len(files))(*map(len, sources))
    settings = struct("compile_settings")
    for field, array in arrays.items():
        setattr(settings, field, ctypes.addressof(array))
    settings.option_count = len(lists["options"])
    settings.include_dir_count = len(lists["include_dirs"])
    settings.name_count = len(lists["names"])
    settings.header_count = len(files)
    settings.name = _checks.optional_text(name, "name")
    settings.arch = _joined_archs(arch)
    settings.flags = _checks.flags(_FLAGS, no_cache=not cache)
    share_sys_path()
    arguments = (content, len(content), ctypes.byref(settings))
    caller = os.getpid(), get_ident()
    try:
        _compiling.add(caller)
        if _exiting and get_ident() not in _exiting:
            raise error_for(constants("ERROR")["exiting"], "cuhitch_program_compile")
        return Program._adopt(create(api.program_compile, *arguments))
    finally:
        _compiling.discard(caller)
