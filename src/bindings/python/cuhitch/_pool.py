"""Memory pools."""

from __future__ import annotations

import ctypes

from cuhitch import _checks
from cuhitch._buffer import Buffer
from cuhitch._device import Device, index_of
from cuhitch._flat import api, constants, create, get
from cuhitch._resource import Resource

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cuhitch._stream import StreamLike

_ATTRIBUTES = constants("POOL")
# Collecting a device's current pool would silently make the default one current again.
_current: dict[Device, MemoryPool] = {}


class MemoryPool(Resource):
    """Device memory that is allocated and freed in a stream's order. Needs CUDA 11.2."""

    __module__ = "cuhitch"
    __slots__ = ("_device",)
    _noun = "pool"

    def __init__(self, device: Device | int | None = None) -> None:
        self._device = Device.current() if device is None else Device(index_of(device))
        self._own(create(api.pool_create, self._device.index))

    @staticmethod
    def _adopt(handle: int, device: Device) -> MemoryPool:
        pool = MemoryPool.__new__(MemoryPool)
        pool._device = device
        return pool._own(handle)

    @property
    def device(self) -> Device:
        return self._device

    @property
    def native(self) -> int:
        """The pool as NVIDIA's libraries know it."""
        native: int = get(ctypes.c_void_p, api.pool_get_native, self._handle)
        return native

    _as_parameter_ = native

    def allocate(self, size: int, *, stream: StreamLike | None = None) -> Buffer:
        """Allocates memory for the work that is queued on the stream from now on."""
        return Buffer(size, stream=stream, pool=self)

    def attribute(self, attribute: str, /) -> int:
        """An attribute, such as "release_threshold" or "used_current"."""
        number = _checks.choice(attribute, "attribute", _ATTRIBUTES)
        value: int = get(ctypes.c_uint64, api.pool_get_attribute, self._handle, number)
        return value

    def set_attribute(self, attribute: str, value: int, /) -> None:
        number = _checks.choice(attribute, "attribute", _ATTRIBUTES)
        value = int(value) if isinstance(value, bool) else _checks.integer(value, "value")
        api.pool_set_attribute(self._handle, number, value)

    def make_current(self) -> None:
        """Makes this the pool of Buffer(size, stream=...) on its device, for the whole process."""
        api.pool_set_current(self._handle)
        _current[self._device] = self

    def trim(self, keep_size: int = 0) -> None:
        """Gives unused memory back to the device, down to keep_size bytes."""
        api.pool_trim(self._handle, _checks.integer(keep_size, "keep_size"))

    def _describe(self) -> str:
        return f"{self.native:#x} on device {self._device.index}"
