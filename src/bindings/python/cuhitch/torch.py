"""A launch as one of PyTorch's operators, so that torch.compile and torch.export keep it.

While PyTorch traces, Kernel.__call__ comes here. Dynamo steps through `record` and what it calls,
all but the functions that are marked as constant, so those must stay within what it can follow.
What no graph can hold is launched outside it, by the ordinary launch.
"""

from __future__ import annotations

import ctypes
import re
from functools import partial
from threading import RLock
from typing import TYPE_CHECKING, Any, TypeVar

import torch

from cuhitch import _identity
from cuhitch._errors import ClosedError
from cuhitch._flat import api, constants, get_struct
from cuhitch._torch_gradients import keep_backward

if TYPE_CHECKING:
    from collections.abc import Sequence

    from cuhitch._kernel import Kernel

__all__ = ["keep_backward", "operator"]

_F = TypeVar("_F")
_IS_NEW_ENOUGH = torch.__version__ >= (2, 8)
# What an operator has for each kind of parameter. A Scalar stays an int, a float or a bool, so the
# launch judges it as it does outside a graph. A struct's bytes travel as hexadecimal text.
_ROLES = {"pointer": "t", "span": "t", "mdspan": "t", "struct": "s", "unknown": "?"}
_TYPES = {"t": "Tensor?", "w": "Tensor(a{}!)?", "s": "str", "n": "Scalar"}
_NUMBERS = (int, float, bool, torch.SymInt, torch.SymFloat, torch.SymBool)
_USUAL = "SymInt grid, SymInt block"
_FULL = (
    "SymInt[] grid, SymInt[] block, SymInt shared_memory, SymInt[] cluster, bool cooperative, "
    "bool dependent, bool strided, int[] stream, int[] same"
)
_STREAM_FIELDS = ("stream_id", "device_index", "device_type")

_library = torch.library.Library("cuhitch", "FRAGMENT")
_defined: set[str] = set()
_defining = RLock()
_seen_streams: list[Any] = []


def _constant(function: _F) -> _F:
    """As torch.compiler.assume_constant_result, which takes a second to import Dynamo."""
    function._dynamo_marked_constant = True  # type: ignore[attr-defined]
    return function


def _roles(kernel: Kernel) -> str:
    """A letter for each parameter, as in _TYPES."""
    if (parameters := kernel.parameters) is None:
        return "?"
    roles = ((_ROLES.get(p.kind, "n"), p.read_only) for p in parameters)
    return "".join("w" if role == "t" and not read_only else role for role, read_only in roles)


def _first_launch(scope: dict[str, Any], name: str, *arguments: object, **keywords: Any) -> None:
    """An exported program may be loaded before its kernels are."""
    if (kernel := _identity.kernel_named(name)) is None:
        known = [operator.rpartition("_")[0] for operator in sorted(_defined)]
        missing = ", ".join(each for each in known if _identity.kernel_named(each) is None)
        raise LookupError(
            f"this graph has kernels that are not loaded: {missing}. Each name ends with a digest "
            "of its code, so load them from the same file, or the same source and options"
        )
    scope["kernel"] = kernel
    kernel(*arguments, **keywords)


def _usual_launch(scope: dict[str, Any], roles: str) -> Any:
    """A function of just these parameters. Slicing *arguments would cost a tenth of a launch."""
    names = "".join(f"p{at}, " for at in range(len(roles)))
    values = "".join(f"unhex(p{i}), " if r == "s" else f"p{i}, " for i, r in enumerate(roles))
    return eval(f"lambda {names}grid, block: kernel({values}grid=grid, block=block)", scope)


def _full_launch(scope: dict[str, Any], roles: str, *given: Any) -> None:
    grid, block, shared, cluster, cooperative, dependent, strided, ids, same = given[len(roles) :]
    values = [bytes.fromhex(given[at]) if roles[at] == "s" else given[at] for at in same]
    stream = torch.cuda.Stream(**dict(zip(_STREAM_FIELDS, ids, strict=True))) if ids else None
    kinds = {"cluster": cluster or None, "cooperative": cooperative, "dependent": dependent}
    sizes = {"grid": grid, "block": block, "shared_memory": shared}
    scope["kernel"](*values, **sizes, **kinds, strided=strided, stream=stream)
    if stream is not None:
        # The graph takes the results for ready, and reuses the memory, in its own stream's order.
        torch.cuda.current_stream(stream.device).wait_stream(stream)


def _trace_writes(roles: str, mode: Any, overload: Any, *call: Any) -> Any:
    """A traced tensor never reaches the launch, which is what raises a real one's version."""
    for value, role in zip(call[1], roles, strict=False):
        if role == "w" and value is not None:
            torch.autograd.graph.increment_version(value)
    return mode.__torch_dispatch__(overload, *call)


def _define(name: str) -> None:
    """The name is the kernel's identity and its roles, which is all that it takes."""
    identity, _, roles = name.rpartition("_")
    parameters = "".join(f"{_TYPES[role].format(at)} p{at}, " for at, role in enumerate(roles))
    scope: dict[str, Any] = {"unhex": bytes.fromhex}
    scope["kernel"] = partial(_first_launch, scope, identity)
    overloads = (
        (name, _USUAL, _usual_launch(scope, roles)),
        (f"{name}.full", _FULL, partial(_full_launch, scope, roles)),
    )
    with _defining:
        if name in _defined:
            return
        _defined.add(name)
        for overload, config, launch in overloads:
            schema = f"{overload}({parameters}{config}) -> ()"
            _library.define(schema, tags=[torch.Tag.needs_exact_strides])
            _library.impl(overload, launch, "CompositeExplicitAutograd")
            _library.impl(overload, lambda *_: None, "Meta")
            _library.impl(overload, torch.library.fallthrough_kernel, "Autograd")
            tracing = torch._subclasses.functional_tensor.FunctionalTensorMode
            torch.library.register_torch_dispatch(
                f"cuhitch::{overload}", tracing, partial(_trace_writes, roles), lib=_library
            )


def operator(kernel: Kernel) -> Any:
    """The operator that stands for the kernel in a graph.

    It takes the kernel's arguments, and then the grid and the block as two integers.
    """
    if not _IS_NEW_ENOUGH:
        raise RuntimeError(f"a kernel is an operator from PyTorch 2.8 on, not {torch.__version__}")
    if "?" in (roles := _roles(kernel)):
        raise TypeError(f"{kernel.name} does not tell its types: give kernel() a signature=")
    name = f"{_identity.name_of(kernel)}_{roles}"
    _define(name)
    return getattr(torch.ops.cuhitch, name).default


def _define_when_asked(name: str) -> None:
    """Loading an exported program asks the namespace for each operator."""
    if re.fullmatch(r"\w+_[0-9a-f]{16}(_\d+)?_[twsn]+", name):
        _define(name)
    # PyTorch's own lookup comes next.
    raise AttributeError(name)


@_constant
def _operator_of(token: str) -> tuple[str, str, str]:
    """The operator's name and the roles, or else why there is none."""
    kernel = _identity.loaded[token]()
    assert kernel is not None
    try:
        name = operator(kernel).__name__.partition(".")[0]
    except (ClosedError, TypeError) as error:
        return "", "", str(error)
    return name, name.rpartition("_")[2], ""


@_constant
def _as_text(data: bytes) -> str:
    """Empty if it holds an address, whose memory the graph would not know to be in use."""
    for word in memoryview(data)[: len(data) // 8 * 8].cast("Q"):
        info = get_struct("memory_info", api.memory_get_info, ctypes.c_void_p(word))
        if info.kind != constants("MEMORY")["host"]:
            return ""
    return data.hex()


@_constant
def _ids_of_seen_stream() -> tuple[int, ...]:
    stream = _seen_streams.pop()
    return tuple(getattr(stream, field) for field in _STREAM_FIELDS)


@_constant
def _is_exporting() -> bool:
    """Where Dynamo sees the call, it takes the answer to be yes."""
    return bool(torch.compiler.is_exporting())


def _see_stream(context: Any) -> None:
    _seen_streams.append(context.get_local("stream").as_fake())


def _stream_ids(stream: Any) -> list[int] | None:
    if stream is None:
        return []
    # Dynamo guards on the left side of a comparison, and cannot read a stream's attributes.
    if not (isinstance(stream, torch.Stream) and stream == stream):
        return None
    if torch.cuda.current_stream() == stream:
        return []
    if _is_exporting():
        return None
    torch._dynamo.comptime.comptime(_see_stream)
    return list(_ids_of_seen_stream())


def _operand(value: Any, role: str) -> Any:
    """What the operator takes for it, or NotImplemented."""
    if role == "s":
        return (isinstance(value, bytes) and _as_text(value)) or NotImplemented
    if role != "n":
        return value if value is None or isinstance(value, torch.Tensor) else NotImplemented
    if not isinstance(value, (*_NUMBERS, torch.Tensor)) and getattr(value, "ndim", 1) == 0:
        return value.item()
    return value if isinstance(value, _NUMBERS) else NotImplemented


def _extents(value: Any) -> list[Any] | None:
    extents = list(value) if isinstance(value, (tuple, list)) else [value]
    for extent in extents:
        if isinstance(extent, bool) or not isinstance(extent, (int, torch.SymInt)):
            return None
    return extents or None


def _first_places(operands: list[Any], roles: str) -> list[int]:
    """For a tensor that is also passed to be written, that place. The graph would part the two."""
    places = list(range(len(roles)))
    for at, role in enumerate(roles):
        for other in range(len(roles) if role == "t" and operands[at] is not None else 0):
            if roles[other] == "w" and operands[other] is operands[at]:
                places[at] = other
    return places


def _refuse_gradients(kernel: str, operands: list[Any], roles: str) -> None:
    tensors = [value for value in operands if isinstance(value, torch.Tensor)]
    for value, role in zip(operands, roles, strict=True):
        if role == "w" and value is not None:
            others = [tensor for tensor in tensors if tensor is not value]
            torch.ops.cuhitch.refuse_backward(value, others, kernel)


def _call_operator(kernel: Kernel, arguments: Sequence[Any], keywords: Sequence[Any]) -> str:
    """Gives the reason if it cannot."""
    name, roles, refusal = _operator_of(kernel._token)
    if refusal or len(roles) != len(arguments):
        return refusal or f"it takes {len(roles)} arguments"
    operands, writes = [], False
    for at, role in enumerate(roles):
        operands.append(_operand(arguments[at], role))
        writes = writes or (role == "w" and arguments[at] is not None)
        if operands[at] is NotImplemented:
            wanted = {"s": "bytes that hold no address, as from struct.pack", "n": "a number"}
            return f"argument {at + 1} is not {wanted.get(role, 'a tensor or None')}"
    if not writes:
        return "it writes to no tensor, so the graph would drop it"
    grid, block, shared, cluster, cooperative, dependent, strided, stream = keywords
    sizes = _extents(grid), _extents(block), [] if cluster is None else _extents(cluster)
    if sizes[0] is None or sizes[1] is None or sizes[2] is None or _extents([shared]) is None:
        return "grid, block, cluster and shared_memory must be integers"
    for switch in (cooperative, dependent, strided):
        if not isinstance(switch, bool):
            return "cooperative, dependent and strided must be True or False"
    if (ids := _stream_ids(stream)) is None:
        return "its stream is not PyTorch's, or in an export not the current one"
    same, packet = _first_places(operands, roles), getattr(torch.ops.cuhitch, name)
    is_usual = len(sizes[0]) == len(sizes[1]) == 1 and same == list(range(len(roles)))
    is_unshared = torch.fx.experimental.symbolic_shapes.statically_known_true(shared == 0)
    if is_usual and is_unshared and not (sizes[2] or cooperative or dependent or strided or ids):
        packet.default(*operands, sizes[0][0], sizes[1][0])
    else:
        operands = [value if same[at] == at else None for at, value in enumerate(operands)]
        config = sizes[0], sizes[1], shared, sizes[2], cooperative, dependent, strided
        packet.full(*operands, *config, ids, same)
    if _is_exporting():
        _refuse_gradients(kernel._name, operands, roles)
    return ""


def _a_launch_is_part_of_a_graph_from_pytorch_2_8_on() -> None:
    """Dynamo names the function that breaks the graph."""


def record(kernel: Kernel, arguments: Sequence[Any], keywords: Sequence[Any]) -> bool:
    """Puts a launch into the graph that is being traced. False if it must be made now."""
    is_dynamo = torch.compiler.is_dynamo_compiling()
    # PyTorch's flag is the whole process's, but only the thread that traces has fake tensors.
    if not is_dynamo and torch._guards.active_fake_mode() is None:
        return False
    if is_dynamo and not _IS_NEW_ENOUGH:
        torch.compiler.disable(_a_launch_is_part_of_a_graph_from_pytorch_2_8_on)()
        return False
    if not (reason := _call_operator(kernel, arguments, keywords)):
        return True
    message = f"the launch of {kernel._name} cannot be part of a graph: {reason}"
    if not is_dynamo:
        raise TypeError(message)
    torch._dynamo.graph_break(msg=message)
    return False


torch.ops.cuhitch.__getattr__ = _define_when_asked
