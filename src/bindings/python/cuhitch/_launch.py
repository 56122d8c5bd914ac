"""A launch on other libraries' arrays: its stream, its order, and what must outlast it."""

from __future__ import annotations

import sys

from cuhitch import _frameworks, _kept
from cuhitch._foreign import order
from cuhitch._stream import Stream, as_stream, open_captures

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection

    from cuhitch._foreign import ForeignArray

# Arrays that only queued kernels still need may take up this much before a launch waits.
_MOST_GARBAGE = 1 << 30


class ArrayLaunch:
    """Puts a launch after the work on its arrays. Call `finish` once it is queued."""

    __slots__ = ("_arrays", "_followers", "queue")

    def __init__(self, arrays: Collection[ForeignArray], named: Stream | None) -> None:
        self._arrays = arrays
        natives = [array.current for array in arrays if array.current is not None]
        currents = {native: as_stream(native) for native in natives}
        if named is None:
            self.queue = next((s for s in currents.values() if s._handle), Stream.default())
            if not _frameworks.follows_framework:
                currents[0] = Stream.default()
            self._followers = [*currents.values()]
        else:
            self.queue = named
            self._followers = [currents[a.current or 0] for a in arrays if a.waits_in_turn]
        for stream in currents.values():
            order(stream, self.queue)

    def _needs_keeping(self, array: ForeignArray, device: int) -> bool:
        if open_captures or array.current is None or array.current != self.queue._wrapped:
            return True
        is_trusted = bool(_frameworks.follows_framework)
        return not (is_trusted or _frameworks.entrust(array.owners[0], device, array.current))

    def finish(self, kernel: int, device: int) -> None:
        kept = [array for array in self._arrays if self._needs_keeping(array, device)]
        if kept:
            owners = tuple(owner for array in kept for owner in array.owners)
            _kept.for_work(owners, kernel, self.queue._handle)
        for stream in self._followers:
            order(self.queue, stream)
        if kept:
            throttle(self.queue, sum(array.found.layout.size for array in kept))


class _Throttle:
    """The host may run so far ahead of the device that kept temporaries would fill it."""

    def __init__(self) -> None:
        self._unchecked_size = 0
        # No wait would free what was kept up to this token.
        self._waited_token = 0

    def _garbage_size(self) -> int:
        size = 0
        for token, kept in _kept.objects.copy().items():
            for index in range(len(kept) if token > self._waited_token else 0):
                # One reference is the tuple's, and one the argument's.
                if sys.getrefcount(kept[index]) <= 2:
                    size += getattr(kept[index], "nbytes", 0)
        return size

    def __call__(self, stream: Stream, kept_size: int) -> None:
        _kept.collect()
        self._unchecked_size += kept_size
        if self._unchecked_size < _MOST_GARBAGE // 4:
            return
        self._unchecked_size = 0
        if self._garbage_size() >= _MOST_GARBAGE:
            self._waited_token = next(_kept.tokens)
            if not stream.capturing:
                stream.synchronize()


throttle = _Throttle()
