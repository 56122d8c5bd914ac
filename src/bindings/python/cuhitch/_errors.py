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


class ElementTypeWarning(UserWarning):
    """An array's elements are not what a kernel's pointer points to, or may not be written."""

    __module__ = "cuhitch"


_CLASSES: dict[type[Error], tuple[str, ...]] = {
    CompileError: (
        "CUHITCH_ERROR_INVALID_SOURCE",
        "NVRTC_ERROR_COMPILATION",
        "NVRTC_ERROR_INVALID_OPTION",
    ),
    OutOfMemoryError: (
        "CUHITCH_ERROR_OUT_OF_HOST_MEMORY",
        "CUDA_ERROR_OUT_OF_MEMORY",
        "cudaErrorMemoryAllocation",
        "NVRTC_ERROR_OUT_OF_MEMORY",
        "CUBLAS_STATUS_ALLOC_FAILED",
        "CUFFT_ALLOC_FAILED",
        "CURAND_STATUS_ALLOCATION_FAILED",
    ),
    NotAvailableError: (
        "CUHITCH_ERROR_LIBRARY_NOT_FOUND",
        "CUHITCH_ERROR_FUNCTION_NOT_FOUND",
        "CUHITCH_ERROR_UNSUPPORTED_ARCH",
        "CUDA_ERROR_NO_DEVICE",
        "CUDA_ERROR_STUB_LIBRARY",
        "CUDA_ERROR_SYSTEM_DRIVER_MISMATCH",
        "CUDA_ERROR_COMPAT_NOT_SUPPORTED_ON_DEVICE",
        "CUDA_ERROR_SHARED_OBJECT_INIT_FAILED",
        "CUDA_ERROR_SHARED_OBJECT_SYMBOL_NOT_FOUND",
        "cudaErrorSharedObjectInitFailed",
        "cudaErrorSharedObjectSymbolNotFound",
        "cudaErrorNoDevice",
        "cudaErrorStubLibrary",
        "cudaErrorInsufficientDriver",
        "cudaErrorSystemDriverMismatch",
        "cudaErrorCompatNotSupportedOnDevice",
    ),
    ClosedError: ("CUHITCH_ERROR_INVALID_HANDLE", "CUHITCH_ERROR_CONTEXT_LOST"),
    ForkedError: ("CUHITCH_ERROR_FORKED",),
    InvalidValueError: ("CUHITCH_ERROR_INVALID_ARGUMENT", "CUHITCH_ERROR_OUT_OF_RANGE"),
    InvalidTypeError: ("CUHITCH_ERROR_WRONG_TYPE",),
    NameNotFoundError: ("CUHITCH_ERROR_NAME_NOT_FOUND",),
    FileError: ("CUHITCH_ERROR_FILE",),
}


def class_for(status_name: str) -> type[Error]:
    return next((kind for kind, names in _CLASSES.items() if status_name in names), Error)
