"""An open device, and the thread on which it works."""

import os
import threading
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Literal, TypeVar, Unpack

import numpy as np
from numpy.typing import ArrayLike

from . import _native
from ._options import (
    DeviceOptions,
    LearnOptions,
    Path,
    PsfOptions,
    RestoreOptions,
    SolveOptions,
    Source,
    request,
    stream,
    with_keywords,
)
from ._results import Result, in_own_type, read_report

T = TypeVar("T")
Progress = Callable[[float], object]

# The process that opened the first device. Drivers and thread pools do not survive a fork.
_owner: int | None = None
_shared: dict[tuple[str, ...], "Engine"] = {}
_opening = threading.Lock()


def _check_process() -> None:
    global _owner
    _owner = _owner or os.getpid()
    if _owner != os.getpid():
        raise _native.DeviceError(
            "this process was forked after its parent had opened a device; start processes with "
            'multiprocessing.get_context("spawn")'
        )


class Engine:
    """An open GPU with its compiled shaders, or else a software driver.

    `adapter` is an index or part of a name from `denoise-image adapters`. `require_gpu` refuses a
    software driver. Threads may share an engine, and their calls take turns.
    """

    def __init__(self, **options: Unpack[DeviceOptions]) -> None:
        _check_process()
        words, _ = request(DeviceOptions, options)
        self._thread = ThreadPoolExecutor(1, "denoise-image")
        self._native = self._run(lambda _: _native.Engine(words))

    @property
    def adapter(self) -> str:
        """The device's name."""
        return self._native.adapter

    def __repr__(self) -> str:
        return f"Engine(adapter={self.adapter!r})"

    def restore(
        self,
        array: ArrayLike,
        *,
        progress: Progress | None = None,
        **options: Unpack[RestoreOptions],
    ) -> Result:
        """As `denoise_image.restore` for an array in memory, with the report.

        `residual=True` adds what was removed to the report, and `save_psf=True` the PSF that was
        used, each as an array under that key. A path writes a file instead.
        """
        if not np.ma.is_masked(array):
            return self._restore(array, options, None, progress)
        masked: Any = np.ma.asarray(array)
        floats = masked.astype(np.promote_types(masked.dtype, np.float32)).filled(np.nan)
        result, report = self._restore(floats, options, None, progress)
        return Result(np.ma.MaskedArray(result, masked.mask.copy()), report)

    def solve(self, data: Source, **options: Unpack[SolveOptions]) -> Result:
        """As `denoise_image.solve`, with the report."""
        return self._subcommand(request(SolveOptions, options, "solve", data=data))

    def find_psf(self, image: Source, **options: Unpack[PsfOptions]) -> Result:
        """As `denoise_image.find_psf`. The report has a `description`."""
        return self._subcommand(request(PsfOptions, options, "psf", "--output=<array>", data=image))

    def learn(
        self,
        kind: Literal["subspace", "alpha", "operator"],
        samples: Source | None = None,
        *,
        output: Path,
        **options: Unpack[LearnOptions],
    ) -> dict[str, Any]:
        """As `denoise_image.learn`."""
        first = ("learn", kind, "--quiet", f"--output={os.fsdecode(output)}")
        return self._subcommand(request(LearnOptions, options, *first, data=samples)).report

    def _restore(
        self,
        values: ArrayLike,
        options: Mapping[str, Any],
        whole: bytes | None = None,
        progress: Progress | None = None,
    ) -> Result:
        """`whole` comes from `_calibrate`, if the array is a part of a larger one."""
        array = np.asarray(values)
        job = stream(array), request(RestoreOptions, options)
        arrays, text = self._run(lambda cancel: self._native.restore(cancel, job, whole, progress))
        result, report = arrays.pop("result"), read_report(text)
        is_widened = any(warning["code"] == "floats" for warning in report["warnings"])
        if options.get("depth") is None and not is_widened and report["model"] != "operator":
            result = in_own_type(result, array.dtype)
        return Result(result, report | arrays)

    def _calibrate(
        self, sample: ArrayLike, options: Mapping[str, Any]
    ) -> tuple[bytes, list[list[int]]]:
        """The choices for a whole array, and the halo and the step of each axis."""
        job = stream(sample), request(RestoreOptions, options)
        return self._run(lambda cancel: self._native.calibrate(cancel, *job))

    def _subcommand(self, job: "_native._Request") -> Result:
        array, text = self._run(lambda cancel: self._native.subcommand(cancel, job))
        return Result(np.empty(0) if array is None else array, read_report(text))

    def _run(self, job: Callable[[_native.Cancel], T]) -> T:
        """The caller's thread only waits, so that Ctrl-C reaches it at once."""
        _check_process()
        cancel = _native.Cancel()
        try:
            return self._thread.submit(job, cancel).result()
        except (ValueError, OSError, OverflowError, MemoryError, _native.DeviceError) as error:
            error.args = tuple(with_keywords(a) if isinstance(a, str) else a for a in error.args)
            raise
        finally:
            cancel.set()


def shared_engine(**options: Unpack[DeviceOptions]) -> Engine:
    """The process's one engine for these options."""
    _check_process()
    key = tuple(request(DeviceOptions, options)[0])
    with _opening:
        if key not in _shared:
            _shared[key] = Engine(**options)
        return _shared[key]
