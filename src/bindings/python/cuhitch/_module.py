"""Modules: device code loaded into a context."""

from __future__ import annotations

import ctypes

from cuhitch import _checks, _host, _kernel
from cuhitch._buffer import Buffer
from cuhitch._context import current_device
from cuhitch._flat import api, create, get, get_struct
from cuhitch._layout import Layout
from cuhitch._program import Program, image_view
from cuhitch._resource import Resource


class _Image:
    """What a kernel is made from again. It does not keep the module from being unloaded."""

    __slots__ = ("_image",)

    def __init__(self, image: Program | bytes | None) -> None:
        self._image = image

    def kernel(self, name: str) -> _kernel.Kernel:
        return Module(self.__reduce__()[1][0]).kernel(name)

    def __reduce__(self) -> tuple[type[_Image], tuple[Program | bytes]]:
        if self._image is None:
            raise TypeError(
                "a Kernel from a file cannot be copied or pickled: load the file's bytes"
            )
        return _Image, (self._image,)


class Module(Resource):
    """A Program, or a cubin, PTX or fatbinary in memory, loaded on the current device.

    Its kernels and global variables stay usable after it is closed.
    """

    __module__ = "cuhitch"
    __slots__ = ("_device", "_image")
    _noun = "module"

    # From which to load it again, or None.
    _image: Program | bytes | None

    def __init__(self, image: Program | bytes | bytearray | memoryview | str) -> None:
        if isinstance(image, Program):
            self._own(create(api.module_load_program, image._handle))
            self._image = image
        else:
            view = image_view(image, "image")
            self._own(create(api.module_load_image, _host.address_of(view), view.nbytes))
            self._image = image if isinstance(image, bytes) else bytes(view)
        self._device = current_device()

    @staticmethod
    def load_file(path: _checks.Path) -> Module:
        """Loads a cubin, PTX or a fatbinary from a file."""
        handle = create(api.module_load_file, _checks.path(path, "path"))
        module = Module.__new__(Module)._own(handle)
        module._device, module._image = current_device(), None
        return module

    def kernel(self, name: str) -> _kernel.Kernel:
        """A kernel, by its symbol or by one of the program's `names`."""
        handle = create(api.module_get_kernel, self._handle, _checks.text(name, "name"))
        return _kernel.adopt(handle, name, self._device, _Image(self._image))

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
