"""Devices."""

from __future__ import annotations

import ctypes

import cuhitch
from cuhitch import _checks, _kept
from cuhitch._context import DeviceScope, context_on, current_device
from cuhitch._errors import Error
from cuhitch._flat import api, collect_garbage, constants, create, decode, get, get_struct, wait
from cuhitch._resource import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from contextlib import AbstractContextManager

_FLAGS = constants("DEVICE")


class DeviceInfo(Record):
    """A device's properties, the same on every CUDA version. Sizes are in bytes."""

    __module__ = "cuhitch"

    index: int
    name: str
    uuid: str
    total_memory: int
    compute_major: int
    compute_minor: int
    multiprocessor_count: int
    warp_size: int
    max_threads_per_block: int
    max_threads_per_multiprocessor: int
    max_block: tuple[int, int, int]
    max_grid: tuple[int, int, int]
    registers_per_block: int
    shared_memory_per_block: int
    shared_memory_per_block_opt_in: int
    shared_memory_per_multiprocessor: int
    constant_memory: int
    l2_cache_size: int
    clock_khz: int
    memory_clock_khz: int
    memory_bus_bits: int
    pci_domain: int
    pci_bus: int
    pci_device: int
    compute_mode: int
    integrated: bool
    ecc_enabled: bool
    supports_managed_memory: bool
    supports_concurrent_managed_access: bool
    supports_pools: bool


class Device:
    """A GPU, by its index. It owns nothing, and two with the same index are equal."""

    __module__ = "cuhitch"
    __slots__ = ("_index",)

    def __init__(self, index: int = 0) -> None:
        self._index = _checks.int32(index, "index")
        # The cheapest call that refuses an index with no device.
        get(ctypes.c_uint32, api.device_get_flags, self._index)

    @staticmethod
    def count() -> int:
        """The number of devices. With none it raises NotAvailableError, which says why."""
        count: int = get(ctypes.c_int32, api.device_count)
        return count

    @staticmethod
    def current() -> Device:
        """The device that this thread's new objects belong to."""
        return Device(current_device())

    @staticmethod
    def all() -> list[Device]:
        """Every device."""
        return [Device(index) for index in range(Device.count())]

    def make_current(self) -> AbstractContextManager[None]:
        """Makes this the thread's device. Used in `with`, it restores the earlier one after."""
        return DeviceScope(self._index)

    @property
    def index(self) -> int:
        return self._index

    @property
    def context(self) -> int:
        """The native context: the thread's if that is on this device, otherwise the primary one."""
        return context_on(self._index)

    @property
    def info(self) -> DeviceInfo:
        info = get_struct("device_info", api.device_get_info, self._index)
        digits = bytes(info.uuid).hex()
        return DeviceInfo._from_struct(
            info,
            name=decode(info.name),
            uuid="-".join((digits[:8], digits[8:12], digits[12:16], digits[16:20], digits[20:])),
            max_block=tuple(info.max_block),
            max_grid=tuple(info.max_grid),
        )

    @property
    def name(self) -> str:
        return self.info.name

    @property
    def compute_capability(self) -> tuple[int, int]:
        info = self.info
        return info.compute_major, info.compute_minor

    @property
    def total_memory(self) -> int:
        return self.info.total_memory

    @property
    def memory(self) -> tuple[int, int]:
        """The free and the total memory, in bytes."""
        free = ctypes.c_uint64()
        total = get(ctypes.c_uint64, api.device_get_memory, self._index, ctypes.byref(free))
        return free.value, total

    @property
    def held_memory(self) -> int:
        """The memory of collected objects that is kept for reuse, or not yet safe to free."""
        size: int = get(ctypes.c_uint64, api.device_get_held_memory, self._index)
        return size

    def trim(self) -> None:
        """Gives the held memory back, and waits for the work that may be using it."""
        api.device_trim(self._index)
        _kept.collect()

    def attribute(self, attribute: int, /) -> int:
        """Any attribute, by NVIDIA's number, such as raw.cudaDevAttrWarpSize."""
        number = _checks.int32(attribute, "attribute")
        value: int = get(ctypes.c_int32, api.device_get_attribute, self._index, number)
        return value

    @property
    def flags(self) -> frozenset[str]:
        """The primary context's flags, such as "schedule_blocking_sync" and "map_host"."""
        bits = get(ctypes.c_uint32, api.device_get_flags, self._index)
        return frozenset(name for name, bit in _FLAGS.items() if bits & bit)

    @flags.setter
    def flags(self, flags: Iterable[str]) -> None:
        bits = {_checks.choice(name, "a flag", _FLAGS) for name in _checks.several(flags, "flags")}
        api.device_set_flags(self._index, sum(bits))

    @property
    def default_pool(self) -> cuhitch.MemoryPool:
        return cuhitch.MemoryPool._adopt(create(api.pool_get_default, self._index), self)

    def synchronize(self) -> None:
        """Waits for all work on the device, and raises if a kernel has faulted."""
        wait(api.wait_for_device, self._index)
        _kept.collect()

    def reset(self) -> None:
        """Frees everything in the primary context, other libraries' objects too.

        It is refused while a view of pinned or managed memory lives, since using that would crash.
        """
        try:
            api.device_reset(self._index)
        except Error as error:
            if error.name != "CUHITCH_ERROR_INVALID_STATE":
                raise
            collect_garbage()
            api.device_reset(self._index)
        _kept.collect()

    def can_access_peer(self, peer: Device | int) -> bool:
        """Whether kernels on this device can be given access to the peer's memory."""
        return bool(get(ctypes.c_int32, api.device_can_access_peer, self._index, index_of(peer)))

    def set_peer_access(self, peer: Device | int, enabled: bool = True) -> None:
        """Gives or takes away that access."""
        api.device_set_peer_access(self._index, index_of(peer), bool(enabled))

    def __eq__(self, other: object) -> bool:
        return self._index == other._index if isinstance(other, Device) else NotImplemented

    def __hash__(self) -> int:
        return hash(self._index)

    def __repr__(self) -> str:
        return f"cuhitch.Device({self._index})"


def index_of(device: Device | int) -> int:
    return device.index if isinstance(device, Device) else _checks.int32(device, "device")


def synchronize() -> None:
    """Waits for all work on the current device, and raises if a kernel has faulted."""
    wait(api.wait_for_device, current_device())
    _kept.collect()
