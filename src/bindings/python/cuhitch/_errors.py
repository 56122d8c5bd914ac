"""The exceptions, and which status raises which."""

from __future__ import annotations


class Error(Exception):
    """A failure of cuhitch or of CUDA. Its text says which call failed, why, and what to do."""

    __module__ = "cuhitch"

    #: The C function that failed.
    operation: str = ""
    #: The status's constant, such as "CUDA_ERROR_OUT_OF_MEMORY".
    name: str = ""
    #: The same text as str() gives.
    message: str = ""
    #: Whose status it is: "self", or a library's name, such as "driver" or "cublas".
    domain: str = "self"
    #: The status's number in that domain.
    code: int = 0
    #: The log of the compiler, the linker or the module loader, or an empty text.
    log: str = ""


class CompileError(Error):
    """The source does not compile; `log` has the compiler's messages."""

    __module__ = "cuhitch"


class OutOfMemoryError(Error, MemoryError):
    """The device or the host is out of memory."""

    __module__ = "cuhitch"


class NotAvailableError(Error):
    """This machine lacks the library, the function or the device."""

    __module__ = "cuhitch"


class ClosedError(Error):
    """The object is closed, or its context is gone."""

    __module__ = "cuhitch"


class ForkedError(Error):
    """This process was forked from one that had used the GPU."""

    __module__ = "cuhitch"


class InvalidValueError(Error, ValueError):
    """The library refused a value."""


class InvalidTypeError(Error, TypeError):
    """The library refused the type or the number of a kernel's arguments."""


class NameNotFoundError(Error, LookupError):
    """The device code has nothing of that name."""

    __module__ = "cuhitch"


class FileError(Error, OSError):
    """A file could not be read, written or removed."""

    __module__ = "cuhitch"


# By CUHITCH_CLASS_ name.
CLASSES: dict[str, type[Error]] = {
    "argument": InvalidValueError,
    "range": InvalidValueError,
    "type": InvalidTypeError,
    "compile": CompileError,
    "out_of_memory": OutOfMemoryError,
    "not_available": NotAvailableError,
    "closed": ClosedError,
    "forked": ForkedError,
    "name_not_found": NameNotFoundError,
    "file": FileError,
}
