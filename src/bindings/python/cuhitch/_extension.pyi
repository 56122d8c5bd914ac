from collections.abc import Callable
from typing import NoReturn

from cuhitch._buffer import Buffer
from cuhitch._kernel import Kernel
from cuhitch._stream import Stream

def fast_kernel_type(
    kernel_type: type[Kernel],
    buffer_type: type[Buffer],
    stream_type: type[Stream],
    scalar_types: dict[type, type],
    launch_address: int,
    /,
) -> type[Kernel]: ...
def fast_copy(
    address: int, fills_host: bool, raise_error: Callable[[int], NoReturn], /
) -> Callable[[int, int, object], bool]: ...
