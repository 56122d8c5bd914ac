"""The linker."""

from __future__ import annotations

from cuhitch import _checks, _host
from cuhitch._flat import api, constants, create, share_sys_path
from cuhitch._program import Program
from cuhitch._resource import Resource

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Literal, TypeAlias

    ImageKind: TypeAlias = Literal["auto", "cubin", "ptx", "fatbinary", "object", "library"]

_KINDS = constants("IMAGE")


class Linker(Resource):
    """Links pieces of device code into one cubin: for the current device, or for an `arch`."""

    __module__ = "cuhitch"
    __slots__ = ("_input_count",)
    _noun = "linker"

    def __init__(self, *, arch: str | None = None) -> None:
        self._input_count = 0
        share_sys_path()
        if arch is None:
            self._own(create(api.linker_create))
        else:
            self._own(create(api.linker_create_for_arch, _checks.text(arch, "arch")))

    def add(
        self,
        image: Program | bytes | bytearray | memoryview | str,
        *,
        kind: ImageKind = "auto",
        name: str | None = None,
    ) -> Linker:
        """Adds a Program made with "-rdc=true" or "-dlto", or an image with a name for the log."""
        if isinstance(image, Program):
            if kind != "auto" or name is not None:
                raise TypeError("kind and name are for images: a Program knows its own")
            api.linker_add_program(self._handle, image._handle)
        else:
            view, number = _host.image_view(image, "image"), _checks.choice(kind, "kind", _KINDS)
            label = _checks.optional_text(name, "name")
            api.linker_add_image(self._handle, number, _host.address_of(view), view.nbytes, label)
        self._input_count += 1
        return self

    def add_file(self, path: _checks.Path, *, kind: ImageKind = "auto") -> Linker:
        """Adds an image from a file."""
        number = _checks.choice(kind, "kind", _KINDS)
        api.linker_add_file(self._handle, number, _checks.path(path, "path"))
        self._input_count += 1
        return self

    def link(self) -> Program:
        """Links the inputs. After that the linker takes nothing more."""
        return Program._adopt(create(api.linker_link, self._handle))

    def _describe(self) -> str:
        return f"with {self._input_count} input{'s' * (self._input_count != 1)}"
