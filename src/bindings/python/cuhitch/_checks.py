"""Checks Python values on their way to C, where ctypes would cut them short without a word."""

from __future__ import annotations

import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any, TypeAlias, TypeVar

    Path: TypeAlias = str | bytes | os.PathLike[str] | os.PathLike[bytes]
    T = TypeVar("T")

UINT32_MAX = 2**32 - 1
UINT64_MAX = 2**64 - 1


def type_name(kind: type) -> str:
    """With its module, since PyTorch, CuPy and this package each have a Stream and an Event."""
    return f"{kind.__module__}.{kind.__qualname__}".removeprefix("builtins.")


def wrong_type(name: str, wanted: str, value: object) -> TypeError:
    return TypeError(f"{name} must be {wanted}, not {type_name(type(value))}")


def integer(value: Any, name: str, low: int = 0, high: int = UINT64_MAX) -> int:
    if type(value) is not int:
        if isinstance(value, bool) or not hasattr(value, "__index__"):
            raise wrong_type(name, "an integer", value)
        value = value.__index__()
    number: int = value
    if not low <= number <= high:
        raise ValueError(f"{name} must be from {low} to {high}, not {number}")
    return number


def int32(value: object, name: str) -> int:
    return integer(value, name, -(2**31), 2**31 - 1)


def instance(value: object, name: str, kind: type[T]) -> T:
    if not isinstance(value, kind):
        raise wrong_type(name, f"a {type_name(kind)}", value)
    return value


def _without_nul(encoded: bytes, name: str) -> bytes:
    if b"\0" in encoded:
        raise ValueError(f"{name} must not hold a NUL character: {encoded!r}")
    return encoded


def text(value: object, name: str) -> bytes:
    return _without_nul(instance(value, name, str).encode(), name)


def optional_text(value: object, name: str) -> bytes | None:
    return None if value is None else text(value, name)


def path(value: Any, name: str) -> bytes:
    if not isinstance(value, (str, bytes, os.PathLike)):
        raise wrong_type(name, "a path", value)
    return _without_nul(os.fsencode(value), name)


def several(values: Iterable[T], name: str) -> list[T]:
    # One string would be taken letter by letter.
    if isinstance(values, (str, bytes)) or not hasattr(values, "__iter__"):
        raise wrong_type(name, "a list", values)
    return list(values)


def choice(value: object, name: str, family: dict[str, int]) -> int:
    word = instance(value, name, str)
    if word not in family:
        raise ValueError(f"{name} must be one of {', '.join(family)}; not {word!r}")
    return family[word]


def choice_or_number(value: object, name: str, family: dict[str, int]) -> int:
    return choice(value, name, family) if isinstance(value, str) else int32(value, name)


def flags(family: dict[str, int], **wanted: bool) -> int:
    return sum(family[name] for name, is_set in wanted.items() if is_set)
