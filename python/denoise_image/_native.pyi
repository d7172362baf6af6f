from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

# NumPy's name of the type, the shape, and runs of the bytes in C order.
_Array: TypeAlias = tuple[str, Sequence[int], Iterator[NDArray[np.uint8]]]
# The words of a command line, and the arrays that stand in for the files that it names.
_Request: TypeAlias = tuple[list[str], dict[str, _Array]]

VERSION: str

class DeviceError(RuntimeError): ...

class Cancel:
    def set(self) -> None: ...

class Engine:
    adapter: str
    def __init__(self, words: list[str]) -> None: ...
    def restore(
        self,
        cancel: Cancel,
        job: tuple[_Array, _Request],
        whole: bytes | None,
        progress: Callable[[float], object] | None,
        /,
    ) -> tuple[dict[str, NDArray[Any]], str]: ...
    def calibrate(
        self, cancel: Cancel, sample: _Array, request: _Request
    ) -> tuple[bytes, list[list[int]]]: ...
    def subcommand(self, cancel: Cancel, request: _Request) -> tuple[NDArray[Any] | None, str]: ...

def axes_of(shape: Sequence[int], stated: str | None) -> str: ...
def command(words: list[str]) -> int: ...
