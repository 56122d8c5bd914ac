"""Python objects whose memory the device may be using. The library says when each may go."""

from __future__ import annotations

import ctypes
import itertools

from cuhitch._flat import reclaimers, unchecked

# By token. The extension adds to it too.
objects: dict[int, tuple[object, ...]] = {}
tokens = itertools.count(1)
KEEPER = id(objects)
_Batch = ctypes.c_uint64 * 64


def for_work(kept: tuple[object, ...], subject: int, stream: int) -> None:
    """Keeps these for the work that has just been queued or recorded."""
    token = next(tokens)
    objects[token] = kept
    # After a failure, nobody can tell when that work ends.
    unchecked.keep_for_work(subject, stream, KEEPER, token)
    collect()


def collect() -> None:
    count = ctypes.c_uint64()
    while objects:
        batch = _Batch()
        unchecked.collect(KEEPER, batch, len(batch), ctypes.byref(count))
        for token in batch[: count.value]:
            objects.pop(token, None)
        if count.value < len(batch):
            return


reclaimers.append(collect)
