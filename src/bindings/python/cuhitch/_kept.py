"""Python objects whose memory the device may be using. The library says when each may go."""

from __future__ import annotations

import _thread
import ctypes
import itertools
import os

from cuhitch._flat import reclaimers, unchecked

_objects: dict[int, object] = {}
tokens = itertools.count(1)
KEEPER = id(_objects)
_Batch = ctypes.c_uint64 * 64
# Whoever has waited for work must find its objects gone, even if the watcher took their tokens.
_collecting = _thread.RLock()
_watching = _thread.allocate_lock()


def _meet(token: int, value: object) -> object:
    """A token may come back before its objects are entered. The second to come removes them."""
    return None if _objects.setdefault(token, value) is value else _objects.pop(token)


def keep(token: int, kept: object) -> None:
    """For a token that the library has, or is about to get."""
    _meet(token, kept)
    if _watching.acquire(blocking=False):
        try:
            _thread.start_new_thread(_watch, ())
        except RuntimeError:
            # The work is queued, so this is no failure. A wait lets its objects go too.
            _watching.release()


def for_work(kept: object, subject: int, stream: int) -> None:
    """Keeps this for the work that has just been queued or recorded."""
    token = next(tokens)
    # After a failure, nobody can tell when that work ends.
    unchecked.keep_for_work(subject, stream, KEEPER, token)
    keep(token, kept)


def collect() -> None:
    # Their finalizers run when this returns, outside the lock.
    finished = []
    with _collecting:
        while _objects:
            batch, count = _Batch(), ctypes.c_uint64()
            unchecked.collect(KEEPER, batch, len(batch), ctypes.byref(count))
            finished += [_meet(token, ()) for token in batch[: count.value]]
            if count.value < len(batch):
                return


def _watch() -> None:
    """A thread that lives while anything is kept."""
    done = ctypes.c_int32()
    while True:
        while _objects:
            if unchecked.wait_for_tokens(KEEPER, 200, ctypes.byref(done)):
                return
            if done.value:
                collect()
        _watching.release()
        if not (_objects and _watching.acquire(blocking=False)):
            return


def _forget_lock() -> None:
    global _collecting  # noqa: PLW0603
    _collecting = _thread.RLock()


reclaimers.append(collect)
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_lock)
