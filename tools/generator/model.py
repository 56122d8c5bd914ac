"""C declarations as values: what one version of one library declares."""

from __future__ import annotations

import re
from dataclasses import dataclass, field, replace
from typing import NamedTuple

# Sizes on 64-bit Linux, where the description is extracted. Only `long` differs elsewhere.
SCALAR_SIZES = {
    **dict.fromkeys(["void", "FILE"], 0),
    **dict.fromkeys(["char", "signed char", "unsigned char", "int8_t", "uint8_t"], 1),
    **dict.fromkeys(["short", "unsigned short", "int16_t", "uint16_t"], 2),
    **dict.fromkeys(["int", "unsigned int", "int32_t", "uint32_t", "float"], 4),
    **dict.fromkeys(["long", "unsigned long", "long long", "unsigned long long", "double"], 8),
    **dict.fromkeys(["int64_t", "uint64_t", "size_t", "intptr_t", "uintptr_t"], 8),
}
POINTER_SIZE = 8
ENUM_SIZE = 4


class GeneratorError(Exception):
    """The inputs contradict each other; the message says where and what to do."""


class Version(NamedTuple):
    """A release of CUDA, or of a library that has numbers of its own."""

    major: int
    minor: int

    @staticmethod
    def parse(text: str) -> Version:
        major, minor = text.split(".")
        return Version(int(major), int(minor))

    @property
    def number(self) -> int:
        """The form that CUDA_VERSION has."""
        return self.major * 1000 + self.minor * 10

    def __str__(self) -> str:
        return f"{self.major}.{self.minor}"


@dataclass(frozen=True)
class Type:
    """`const? base`, then pointers, then array bounds; or a pointer to a function.

    `base` is a key of SCALAR_SIZES, a typedef, or "struct X", "union X" or "enum X". A record or
    enum without a tag is named after where it stands: "union Parent.member", "enum .Typedef".
    """

    base: str
    const: bool = False
    pointers: tuple[bool, ...] = ()  # For each level, whether that pointer is const.
    dims: tuple[int, ...] = ()
    callback: Signature | None = None

    def declare(self, name: str = "") -> str:
        """The C declaration of `name`, or the bare type."""
        if self.callback:
            params = ", ".join(str(param.type) for param in self.callback.params) or "void"
            return f"{self.callback.result} (*{name})({params})"
        stars = "".join("* const" if const else "*" for const in self.pointers)
        bounds = "".join(f"[{dim}]" for dim in self.dims)
        return f"{'const ' * self.const}{self.base}{stars} {name}".rstrip() + bounds

    def __str__(self) -> str:
        return self.declare()


@dataclass(frozen=True)
class Param:
    """A parameter; `default` is its C++ default argument, if any."""

    name: str
    type: Type
    default: str = ""


@dataclass(frozen=True)
class Signature:
    """What a function takes and returns."""

    result: Type
    params: tuple[Param, ...]

    def declare(self, name: str) -> str:
        params = ", ".join(param.type.declare(param.name) for param in self.params) or "void"
        return f"{self.result} {name}({params})"


@dataclass(frozen=True)
class Function:
    """One symbol of a library."""

    symbol: str  # "cuMemAlloc_v2"
    header: str
    name: str  # What source code writes, "cuMemAlloc"; empty if kept only for old binaries.
    per_thread: str  # The symbol for the per-thread default stream, or empty.
    signature: Signature
    blocking: str = ""  # In the flat API: "never", "queue", "maybe" or "always".


@dataclass(frozen=True)
class Field:
    """A member of a record; an anonymous union or struct has no name."""

    name: str
    type: Type
    offset: int


@dataclass(frozen=True)
class Record:
    """A struct or union whose members are known. One that is not in `Api.records` is opaque."""

    name: str  # "struct cudaDeviceProp"
    header: str
    size: int
    align: int
    fields: tuple[Field, ...]


@dataclass(frozen=True)
class Enum:
    """An enum and its enumerators."""

    name: str  # "enum cudaError"
    header: str
    values: dict[str, int]


@dataclass(frozen=True)
class Typedef:
    """Another name for a type."""

    name: str
    header: str
    type: Type


@dataclass(frozen=True)
class Constant:
    """A macro that stands for a number, or for another name."""

    name: str
    header: str
    expression: str


@dataclass(frozen=True)
class HeaderFile:
    """What a header has besides its declarations."""

    guard: str  # Empty if it has none.
    includes: tuple[str, ...]


def is_nested(name: str) -> bool:
    """Whether a record or enum is defined inside the declaration that uses it."""
    return "." in name or "::" in name


@dataclass
class Api:
    """Everything that one version of one library declares, by name."""

    functions: dict[str, Function] = field(default_factory=dict)
    records: dict[str, Record] = field(default_factory=dict)
    enums: dict[str, Enum] = field(default_factory=dict)
    typedefs: dict[str, Typedef] = field(default_factory=dict)
    constants: dict[str, Constant] = field(default_factory=dict)
    headers: dict[str, HeaderFile] = field(default_factory=dict)
    comments: dict[str, str] = field(default_factory=dict)  # Of the flat API alone.

    def resolve(self, type_: Type) -> Type:
        """The same type with no typedef at its base. A callback keeps any outer pointers."""
        while type_.base in self.typedefs:
            inner = self.typedefs[type_.base].type
            const = inner.const or (type_.const and not inner.pointers)
            pointers, dims = inner.pointers + type_.pointers, type_.dims + inner.dims
            type_ = replace(inner, const=const, pointers=pointers, dims=dims)
        return type_

    def element_size(self, type_: Type) -> int:
        """The size of a type, or of one element if it is an array."""
        type_ = self.resolve(type_)
        if type_.pointers or type_.callback:
            return POINTER_SIZE
        if type_.base in self.records:
            return self.records[type_.base].size
        return ENUM_SIZE if type_.base.startswith("enum ") else SCALAR_SIZES[type_.base]

    def numbers(self) -> dict[str, int]:
        """Every enumerator, and every macro that stands for a number."""
        known = {name: value for enum in self.enums.values() for name, value in enum.values.items()}
        pending = {name: constant.expression for name, constant in self.constants.items()}
        while found := {n: v for n, e in pending.items() if (v := value_of(e, known)) is not None}:
            known.update(found)
            pending = {name: text for name, text in pending.items() if name not in found}
        return known


def value_of(expression: str, known: dict[str, int]) -> int | None:
    uncast = re.sub(r"^\(\([\w *]+\)(.+)\)$", r"\1", expression)
    match = re.fullmatch(r"\(?([-~]?)(\w+)\)?", uncast)
    if not match:
        return None
    sign, word = match.groups()
    value = int(word.rstrip("uUlL"), 0) if word[0].isdigit() else known.get(word)
    if value is None or not sign:
        return value
    return -value if sign == "-" else ~value & 0xFFFFFFFF
