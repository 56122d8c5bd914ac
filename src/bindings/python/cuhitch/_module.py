"""Modules: device code loaded into a context."""

from __future__ import annotations

import ctypes
from _weakref import ref

from cuhitch import _checks, _host, _kernel
from cuhitch._buffer import Buffer
from cuhitch._context import current_device
from cuhitch._flat import api, create, get, get_struct
from cuhitch._layout import Layout
from cuhitch._resource import Resource

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, Self

    import cuhitch


class _Image:
    """What a module's kernels are made from again. Pickles hold this class's name.

    The kernels of one module share it, so their copies share one module too, and its variables.
    """

    __slots__ = ("_image", "_modules")

    def __init__(self, image: cuhitch.Program | bytes) -> None:
        self._image = image
        # By device. The original is held weakly, so that it can be unloaded.
        self._modules: dict[int, Callable[[], Module | None]] = {}

    def _kernel_on(self, device: int, name: str, signature: str | None) -> _kernel.Kernel:
        module = self._modules[device]() if device in self._modules else None
        if module is None or module.closed:
            loaded = module = Module.__new__(Module)._load(device, self._image)
            self._modules[device] = lambda: loaded
        kernel = module.kernel(name, signature=signature)
        kernel._source = self
        return kernel

    def _code(self) -> bytes:
        return self._image if isinstance(self._image, bytes) else self._image._code()

    def __reduce__(self) -> tuple[type[_Image], tuple[cuhitch.Program | bytes]]:
        return _Image, (self._image,)


class Module(Resource):
    """A Program, or a cubin, PTX or fatbinary in memory, loaded on the current device.

    Its kernels and global variables stay usable after it is closed.
    """

    __module__ = "cuhitch"
    __slots__ = ("_device", "_source")
    _noun = "module"

    def __init__(self, image: cuhitch.Program | bytes | bytearray | memoryview | str) -> None:
        self._load(None, image)

    def _load(self, device: int | None, image: object) -> Self:
        arguments: tuple[object, ...]
        if isinstance(image, Resource) and image._noun == "program":
            name, arguments = "module_load_program", (image._handle,)
        else:
            view = _host.image_view(image, "image")
            name, arguments = "module_load_image", (_host.address_of(view), view.nbytes)
            image = image if isinstance(image, bytes) else bytes(view)
        if device is None:
            return self._set_up(create(getattr(api, name), *arguments), current_device(), image)
        return self._set_up(create(getattr(api, f"{name}_on"), device, *arguments), device, image)

    def _set_up(self, handle: int, device: int, image: Any) -> Self:
        self._device, self._source = device, _Image(image)
        self._source._modules[device] = ref(self)
        return self._own(handle)

    @staticmethod
    def load_file(path: _checks.Path) -> Module:
        """Loads a cubin, PTX or a fatbinary from a file."""
        handle = create(api.module_load_file, _checks.path(path, "path"))
        module = Module.__new__(Module)._own(handle)
        with open(path, "rb") as file:
            return module._set_up(handle, current_device(), file.read())

    def kernel(self, name: str, *, signature: str | None = None) -> _kernel.Kernel:
        """A kernel, by its symbol or by one of the program's `names`.

        A `signature` such as "const float* x, int n" is for an image that tells only sizes.
        """
        texts = _checks.text(name, "name"), _checks.optional_text(signature, "signature")
        handle = create(api.module_get_kernel_as, self._handle, *texts)
        return _kernel.adopt(handle, name, signature, self._device, self._source)

    def global_variable(self, name: str) -> Buffer:
        """A __device__ or __constant__ variable, to read and write."""
        handle = create(api.module_get_global, self._handle, _checks.text(name, "name"))
        size = get_struct("buffer_info", api.buffer_describe, handle).size
        return Buffer.__new__(Buffer)._set_up(handle, Layout.of_bytes(size))

    @property
    def native(self) -> int:
        """The module as NVIDIA's driver knows it."""
        native: int = get(ctypes.c_void_p, api.module_get_native, self._handle)
        return native

    _as_parameter_ = native

    def _describe(self) -> str:
        return f"on device {self._device}"
