"""What every object that owns a handle has in common, and the records that describe things."""

from __future__ import annotations

from types import SimpleNamespace

from cuhitch._errors import Error
from cuhitch._fast import drop
from cuhitch._flat import error_for, unchecked
from cuhitch._flat_declarations import CONSTANTS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, ClassVar, NoReturn, Self

# With these, there was nothing left to free.
_HARMLESS = (0, CONSTANTS["CUHITCH_ERROR_CONTEXT_LOST"], CONSTANTS["CUHITCH_ERROR_FORKED"])


def destroy(noun: str, handle: int) -> None:
    status = getattr(unchecked, f"{noun}_destroy")(handle)
    if status not in _HARMLESS:
        raise error_for(status, f"cuhitch_{noun}_destroy")


class Resource:
    """Owns a handle until it is closed or collected."""

    __slots__ = ("__weakref__", "_handle", "_owned")

    # The word for it in the C API.
    _noun: ClassVar[str]
    # Stays after the close: the library refuses a destroyed handle, so nothing here need check.
    _handle: int
    # Holds the handle until one thread pops it, which needs no lock and so is safe in a finalizer.
    _owned: list[int]

    def _own(self, handle: int) -> Self:
        self._handle = handle
        self._owned = [handle]
        return self

    @property
    def closed(self) -> bool:
        """Whether close() has been called."""
        return not self._owned

    def close(self) -> None:
        """Frees the object now. Closing it again does nothing."""
        self._release()

    def _release(self) -> None:
        try:
            handle = self._owned.pop()
        except IndexError:
            return
        destroy(self._noun, handle)

    def _describe(self) -> str:
        return ""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *_details: object) -> None:
        try:
            self.close()
        except Error:
            # After a kernel's fault the close fails too, and must not hide that fault.
            if kind is None:
                raise

    def __del__(self) -> None:
        # The constructor may have failed, or the interpreter may be half gone.
        try:
            if self._owned:
                drop(self._owned.pop())
        except Exception:
            pass

    def __reduce__(self) -> NoReturn:
        raise TypeError(f"a {type(self).__name__} cannot be copied or pickled")

    def __repr__(self) -> str:
        try:
            details = "closed" if self.closed else self._describe()
        except Error as error:
            details = f"unusable: {error.name}"
        return f"<cuhitch.{type(self).__name__} {details}".rstrip() + ">"


class Record(SimpleNamespace):
    """Plain values, under the names that a subclass annotates."""

    @classmethod
    def _from_struct(cls, struct: Any, **converted: object) -> Self:
        values = {}
        for name, annotation in cls.__annotations__.items():
            value = converted[name] if name in converted else getattr(struct, name)
            values[name] = bool(value) if annotation == "bool" else value
        return cls(**values)
