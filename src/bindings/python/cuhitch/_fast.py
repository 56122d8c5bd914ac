"""The extension, if there is one, and what stands in for it if not."""

from __future__ import annotations

from cuhitch._flat import function_address, last_error, unchecked

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, NoReturn


def _load() -> Any:
    try:
        from cuhitch import _extension
    except ImportError:
        return None
    # What it is given lasts for the process, so it serves one interpreter.
    return _extension if _extension.is_main_interpreter() else None


extension = _load()


def _declined(*_arguments: object) -> bool:
    return False


def blocking_copy(name: str, *, fills_host: bool) -> Callable[[int, int, object], bool]:
    """A copy of (handle, offset, host) that says whether it knew how."""

    def raise_error(status: int) -> NoReturn:
        raise last_error(status, f"cuhitch_{name}")

    if extension is None:
        return _declined
    copy: Callable[..., bool] = extension.fast_copy(function_address(name), fills_host, raise_error)
    return copy


# Gives a handle of device memory, or 0 for anything unusual.
allocate: Callable[[object, int | None], int] = _declined
drop: Callable[[int], object] = unchecked.drop
if extension is not None:
    _names = ("buffer_create", "buffer_create_async", "drop")
    allocate, drop = extension.fast_handles(*map(function_address, _names))
