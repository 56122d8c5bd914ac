"""A kernel as a pure function of JAX's arrays, eagerly and under jit, vmap and custom_vjp."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Any

import jax
import numpy as np

from cuhitch import _arguments, _checks, _identity, _kernel
from cuhitch._array import ANY_DEVICE, READ_ONLY, STRIDED
from cuhitch._fast import extension
from cuhitch._flat import api, constants, function_address, struct, types
from cuhitch._layout import ELEMENTS, c_strides, dtype_named

if TYPE_CHECKING:
    from collections.abc import Sequence

__all__ = ["Output", "donated", "empty", "launch", "zeros"]

if jax.__version_info__ < (0, 5):
    raise ImportError(f"cuhitch.jax needs JAX 0.5 or newer, not {jax.__version__}")
if extension is None:
    raise ImportError("cuhitch.jax needs cuhitch's extension, which this Python does not have")

_TARGET = "cuhitch_launch"
# Where a pointer in a plan points, as extension/xla.c reads it.
_IN_PLAN, _IN_INPUTS, _IN_OUTPUTS = range(3)
_KINDS = constants("ARGUMENT")
_ARRAY_KINDS = ("pointer", "span", "mdspan")

jax.ffi.register_ffi_target(
    _TARGET,
    extension.xla_handler(function_address("kernel_launch"), function_address("last_error")),
    platform="CUDA",
)


@dataclass(frozen=True)
class Output:
    """Stands among a launch's arguments for an array that it returns."""

    like: jax.ShapeDtypeStruct
    start: jax.Array | None


def empty(like: jax.Array | jax.ShapeDtypeStruct) -> Output:
    """An output of that shape and dtype, all of which the kernel writes."""
    return Output(jax.ShapeDtypeStruct(like.shape, jax.dtypes.canonicalize_dtype(like.dtype)), None)


def zeros(like: jax.Array | jax.ShapeDtypeStruct) -> Output:
    """An output of that shape and dtype that starts as zeros."""
    return donated(jax.numpy.zeros(like.shape, like.dtype))


def donated(array: jax.Array) -> Output:
    """An output that starts as this array. XLA copies the array only if it is still needed."""
    return Output(empty(array).like, array)


class _Plan:
    """A launch's C structs in one block that holds no address, for the handler to complete."""

    def __init__(self) -> None:
        # Where the arguments are, their count, and where the fixes are.
        self._block = bytearray(24)
        self._fixes: list[int] = []

    def add(self, data: Any) -> int:
        """Gives the index of its first word."""
        self._block += bytes(-len(self._block) % 8)
        at = len(self._block) // 8
        self._block += bytes(data)
        return at

    def point(self, at: int, kind: str, member: str, place: int, index: int) -> None:
        """That member of the struct at this word will point there."""
        self._fixes += at + getattr(types[f"cuhitch_{kind}"], member).offset // 8, place, index

    def words(self, arguments_at: int, count: int) -> Any:
        fixes_at = self.add(np.array(self._fixes, np.uint64))
        self._block[:24] = bytes(np.array([arguments_at, count, fixes_at], np.uint64))
        return np.frombuffer(self._block, np.uint64)


class _Call:
    """Sorts a launch's arguments into XLA's inputs and outputs, and the plan."""

    def __init__(self, kernel: _kernel.Kernel, plan: _Plan) -> None:
        self.kernel, self.plan, self.parameters = kernel, plan, kernel.parameters or ()
        self.inputs: list[Any] = []
        self.outputs: list[Any] = []
        self.input_layouts: list[Sequence[int]] = []
        self.output_layouts: list[Sequence[int]] = []
        self.aliases: dict[int, int] = {}

    def _add_array(self, index: int, value: Any) -> int:
        is_output = isinstance(value, Output)
        like = value.like if is_output else value
        try:
            element = dtype_named(str(like.dtype)).element
        except ValueError:
            element = ELEMENTS["other"]
        if not is_output and not self.parameters[index].read_only:
            raise TypeError(
                f"argument {index + 1} of {self.kernel.name} may be written, and JAX's arrays "
                "never change: declare it const, or pass cuhitch.jax.empty, zeros or donated"
            )
        api.kernel_check_array(self.kernel._handle, index, element, not is_output)
        # XLA lays an array out in whichever order the kernel wants.
        step = -1 if self.parameters[index].layout == "left" else 1
        order, strides = range(like.ndim)[::step], c_strides(like.shape[::step], 1)[::step]
        array = struct("array")
        array.element_type, array.device, array.rank = element, ANY_DEVICE, like.ndim
        array.flags = READ_ONLY * (not is_output) + STRIDED * (step < 0 and like.ndim > 1)
        array.size = like.size * like.dtype.itemsize
        at = self.plan.add(array)
        for member, numbers in (("shape", like.shape), ("strides", strides)):
            self.plan.point(
                at, "array", member, _IN_PLAN, self.plan.add(np.array(numbers, np.int64))
            )
        place = (_IN_OUTPUTS, len(self.outputs)) if is_output else (_IN_INPUTS, len(self.inputs))
        self.plan.point(at, "array", "address", *place)
        if is_output and value.start is not None:
            self.aliases[len(self.inputs)] = len(self.outputs)
        if (start := value.start if is_output else value) is not None:
            self.inputs.append(start)
            self.input_layouts.append(order)
        if is_output:
            self.outputs.append(like)
            self.output_layouts.append(order)
        return at

    def read(self, index: int, value: Any) -> tuple[Any, int | None]:
        """A cuhitch_argument, and the word of the plan that it points to."""
        name, argument = f"argument {index + 1} of {self.kernel.name}", struct("argument")
        if self.parameters[index].kind in _ARRAY_KINDS and value is not None:
            if not isinstance(value, (Output, jax.Array, np.ndarray)):
                raise _checks.wrong_type(name, "an array of JAX's, an output or None", value)
            argument.kind = _KINDS["array"]
            is_host = isinstance(value, np.ndarray)
            return argument, self._add_array(index, jax.numpy.asarray(value) if is_host else value)
        if isinstance(value, (Output, jax.Array)):
            raise TypeError(
                f"{name} is an array, and its parameter is not known to take one: pass a number "
                "that jit takes as static, or have the kernel read it through a const pointer"
            )
        packed, held = self.kernel._read(index, value, None)
        argument = type(argument).from_buffer_copy(packed)
        if argument.kind == _KINDS["bytes"]:
            argument.value.as_unsigned = 0
            return argument, self.plan.add(held)
        is_address = argument.kind == _KINDS["pointer"] and value is not None
        if is_address or argument.kind in (_KINDS["array"], _KINDS["buffer"]):
            raise _checks.wrong_type(name, "a number or the bytes of a struct", value)
        return argument, None


@cache
def _make_known(name: str) -> None:
    kernel = _identity.kernel_named(name)
    assert kernel is not None
    extension.xla_add_kernel(name, kernel._handle)


def launch(
    kernel: _kernel.Kernel,
    *arguments: object,
    grid: int | Sequence[int],
    block: int | Sequence[int],
    shared_memory: int = 0,
    cluster: int | Sequence[int] | None = None,
    cooperative: bool = False,
    dependent: bool = False,
) -> Any:
    """Returns the outputs that are among the arguments: one array, or a tuple of several.

    Numbers and the grid are fixed when JAX traces, so they may be computed from shapes.
    """
    plan = _Plan()
    call = _Call(_checks.instance(kernel, "kernel", _kernel.Kernel), plan)
    if len(arguments) != len(call.parameters):
        count = len(call.parameters)
        raise TypeError(f"{kernel.name} takes {count} arguments, not {len(arguments)}")
    attributes = _kernel._attributes(cluster, cooperative, dependent)
    config = struct("launch_config")
    config.grid, config.block = _arguments.extents(grid, "grid"), _arguments.extents(block, "block")
    config.shared_memory = _arguments.count(shared_memory, "shared_memory")
    config.flags = sum(_arguments.CONFIG_FLAGS[flag] for flag in ("native_stream", "bare_numbers"))
    config.attribute_count = len(attributes)
    config_at = plan.add(config)
    plan.point(config_at, "launch_config", "attributes", _IN_PLAN, plan.add(b"".join(attributes)))
    read = [call.read(index, value) for index, value in enumerate(arguments)]
    if not call.outputs:
        raise TypeError(f"{kernel.name} has no output: pass cuhitch.jax.empty, zeros or donated")
    arguments_at = plan.add(b"")
    for argument, target in read:
        at = plan.add(argument)
        if target is not None:
            plan.point(at, "argument", "value", _IN_PLAN, target)
    name = _identity.name_of(kernel)
    _make_known(name)
    results = jax.ffi.ffi_call(
        _TARGET,
        call.outputs,
        vmap_method="sequential",
        input_layouts=call.input_layouts,
        output_layouts=call.output_layouts,
        input_output_aliases=call.aliases,
    )(*call.inputs, kernel=name, plan=plan.words(arguments_at, len(read)))
    return results[0] if len(results) == 1 else tuple(results)
