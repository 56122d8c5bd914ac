"""Names by which a framework's graph refers to a kernel, here and in other processes.

A name is the kernel's own and a digest of its code, such as `scale_5e0c1f7a9b3d2c48`. Code that is
loaded twice has two sets of global variables, so the later copies are numbered: `..._2`.
"""

from __future__ import annotations

from _weakref import ref

from cuhitch._errors import ClosedError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from cuhitch._kernel import Kernel

# Every kernel that lives, by its token, in the order of loading.
loaded: dict[str, Callable[[], Kernel | None]] = {}
# The copies that have a name. A graph may outlive every other reference, so they are kept.
_copies: dict[str, list[Kernel]] = {}
# By token. Each eager launch from JAX asks for one, and the code may have megabytes.
_stems: dict[str, str] = {}


def enlist(kernel: Kernel) -> None:
    token = kernel._token = str(kernel._handle)
    tables = loaded, _stems
    loaded[token] = ref(kernel, lambda _: [table.pop(token, None) for table in tables])


def _title(kernel: Kernel) -> str:
    letters = (c if c.isascii() and c.isalnum() else " " for c in kernel.name[:60])
    return "_".join("".join(letters).split()).lstrip("0123456789_") or "kernel"


def _stem(kernel: Kernel) -> str:
    if kernel._token not in _stems:
        from hashlib import sha256

        declared = "".join(f"{kernel.name}({kernel._signature})".split()).encode()
        digest = sha256(declared + kernel._source._code()).hexdigest()
        _stems[kernel._token] = f"{_title(kernel)}_{digest[:16]}"
    return _stems[kernel._token]


def _index_among(copies: list[Kernel], kernel: Kernel) -> int | None:
    for index, copy in enumerate(copies):
        try:
            if copy.native == kernel.native:
                return index
        except ClosedError:
            continue
    return None


def _copies_of(stem: str) -> list[Kernel]:
    copies = _copies.get(stem, [])
    for kernel in filter(None, [reference() for reference in loaded.copy().values()]):
        try:
            is_copy = stem[:-17] == _title(kernel) and kernel.native and stem == _stem(kernel)
        except ClosedError:
            continue
        if is_copy and _index_among(copies, kernel) is None:
            copies = _copies.setdefault(stem, copies)
            copies.append(kernel)
    return copies


def name_of(kernel: Kernel) -> str:
    """Raises ClosedError if the kernel is closed, or its Program before the kernel had a name."""
    kernel._parameter_count()
    stem = _stem(kernel)
    index = _index_among(_copies_of(stem), kernel)
    return f"{stem}_{index + 1}" if index else stem


def kernel_named(name: str) -> Kernel | None:
    stem, _, last = name.rpartition("_")
    stem, index = (stem, int(last) - 1) if last.isdigit() and len(last) < 16 else (name, 0)
    copies = _copies_of(stem)
    # A notebook that compiles the same source again has a second copy, which is the only one here.
    if index < len(copies) or len(copies) == 1:
        return copies[min(index, len(copies) - 1)]
    return None
