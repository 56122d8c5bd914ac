"""Gradients through the kernels of an exported program.

torch.export keeps what an autograd.Function's forward does, and drops its backward. PyTorch would
then take what a kernel wrote for a constant, and give wrong gradients with no error. So the
operator `refuse_backward` follows each exported launch, and `apply` holds a Function whole.
"""

from __future__ import annotations

from ast import literal_eval
from contextlib import contextmanager, suppress
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any
from unittest.mock import patch

import torch

if TYPE_CHECKING:
    from collections.abc import Iterator

_usual_apply = vars(torch.autograd.Function)["apply"].__get__
# An operator gives a list in either case.
_gives_tuple: dict[str, bool] = {}


class _Refusal(torch.autograd.Function):  # type: ignore[misc]
    @staticmethod
    def forward(ctx: Any, written: torch.Tensor, kernel: str, *_: torch.Tensor) -> torch.Tensor:
        ctx.kernel = kernel
        ctx.mark_dirty(written)
        return written

    @staticmethod
    def backward(ctx: Any, *_: torch.Tensor) -> None:
        raise RuntimeError(
            f"this exported program has no gradient for what {ctx.kernel} wrote, since "
            "torch.export drops the backward of an autograd.Function. Export it inside "
            "`with cuhitch.torch.keep_backward():`, without strict=True or run_decompositions(), "
            "and call YourFunction.apply, not an alias of it. If you want no gradient, use "
            "torch.no_grad(), or pass the kernel detached tensors"
        )


def _refuse_backward(written: torch.Tensor, read: list[torch.Tensor], kernel: str) -> None:
    with torch._C._AutoDispatchBelowAutograd():
        torch.ops.cuhitch.refuse_backward(written, read, kernel)
    # Autograd would refuse the forward pass of a kernel that updates a parameter.
    base = written if written._base is None else written._base
    if base.is_leaf and base.requires_grad:
        return
    # It would also refuse a write to a part from unbind or chunk, whose gradient it cannot follow.
    if base is not written:
        torch._C._autograd._set_creation_meta(written, torch._C._autograd.CreationMeta.DEFAULT)
    _usual_apply(None, _Refusal)(written, kernel, *read)


def _apply(name: str, tensors: list[torch.Tensor | None], others: str) -> list[torch.Tensor]:
    """`others` has each argument that is no tensor, and None for the rest, by place or keyword."""
    pairs = zip(tensors, literal_eval(others).items(), strict=True)
    given = {key: other if tensor is None else tensor for tensor, (key, other) in pairs}
    arguments = [value for key, value in given.items() if isinstance(key, int)]
    keywords = {key: value for key, value in given.items() if isinstance(key, str)}
    result = _usual_apply(None, resolve_name(name))(*arguments, **keywords)
    _gives_tuple[name] = isinstance(result, tuple)
    return list(result) if isinstance(result, tuple) else [result]


def _apply_as_operator(function: type, /, *arguments: object, **keywords: object) -> Any:
    # Only the thread that traces has fake tensors.
    if torch._guards.active_fake_mode() is None:
        return _usual_apply(None, function)(*arguments, **keywords)
    name = f"{function.__module__}:{function.__qualname__}"
    given = [*enumerate(arguments), *keywords.items()]
    tensors = [value if isinstance(value, torch.Tensor) else None for _, value in given]
    others = {key: None if isinstance(value, torch.Tensor) else value for key, value in given}
    can_be_kept = False
    with suppress(ValueError, SyntaxError, AttributeError, ImportError):
        can_be_kept = resolve_name(name) is function and literal_eval(repr(others)) == others
    if not can_be_kept:
        raise TypeError(
            f"keep_backward cannot keep {name}: the class must be at the top of a module, and "
            f"its arguments must be tensors or literals. It was given {others} beside its tensors"
        )
    results = torch.ops.cuhitch.apply(name, tensors, repr(others))
    return tuple(results) if _gives_tuple[name] else results[0]


@contextmanager
def keep_backward() -> Iterator[None]:
    """Within it, torch.export keeps each autograd.Function whole, so that the program can train."""
    with patch.object(torch.autograd.Function, "apply", classmethod(_apply_as_operator)):
        yield


_library = torch.library.Library("cuhitch", "FRAGMENT")
# It is apart from the kernel's operator, so that a compiled graph's launches pay nothing for it.
_library.define("refuse_backward(Tensor(a!) written, Tensor[] read, str kernel) -> ()")
_library.impl("refuse_backward", lambda *_: None, "CompositeExplicitAutograd")
_library.impl("refuse_backward", _refuse_backward, "Autograd")
_library.define("apply(str function, Tensor?[] tensors, str others) -> Tensor[]")
_library.impl("apply", _apply, "CompositeImplicitAutograd")
