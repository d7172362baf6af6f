"""Dask arrays: one calibration on a sample, and then each chunk with its halo."""

import itertools
import warnings
from typing import Any, NamedTuple

import dask
import dask.array as da
import numpy as np
from numpy.typing import NDArray

from . import _native
from ._engine import shared_engine
from ._options import DeviceOptions, RestoreOptions, request
from ._results import RestorationWarning, warn

# The side of the sample in pixels: of a single plane, and of a stack.
_SAMPLE_SIDES = (2048, 512)
# Along Y and X it is put together from so many strips, so that it has dark and bright parts.
_STRIPS = 4
# Its slices and frames: in an array with one of those axes, and with both.
_SAMPLE_DEPTHS = ({"Z": 64, "T": 64}, {"Z": 24, "T": 3})
# The side of the part of the sample that is restored to find the result's type.
_TRIAL_SIDE = 192
# A chunk is at least so many halos long, which bounds the work that is done twice.
_HALOS_IN_CHUNK = 2
_NOT_IN_CHUNKS = ("mask", "reference", "model", "residual", "save_psf")


class _Plan(NamedTuple):
    options: dict[str, Any]
    calibration: bytes
    # The halo and the step of each axis.
    cuts: list[list[int]]
    dtype: np.dtype[Any]
    warnings: list[dict[str, str]]


def restore_lazily(array: Any, device: DeviceOptions, options: dict[str, Any]) -> Any:
    """Computes only the sample now, and that on a worker, since the caller may have no GPU."""
    request(RestoreOptions, options)
    for key in _NOT_IN_CHUNKS:
        if options.get(key) is not None and options[key] is not False:
            raise ValueError(f"a Dask array takes no {key}")
    axes = _native.axes_of(array.shape, options.get("axes"))
    sample = _sample(array, axes, is_seamless=options.get("psf") is not None)
    plan = dask.delayed(_plan)(sample, axes, device, options).compute()
    for entry in plan.warnings:
        warn(entry)

    lengths = zip(array.shape, array.chunksize, axes, plan.cuts, strict=True)
    chunks = tuple(_chunks(*each) for each in lengths)
    depth = {axis: plan.cuts[axis][0] * (len(chunks[axis]) > 1) for axis in range(array.ndim)}
    restored = da.map_overlap(
        _restore_chunk,
        array.rechunk(chunks),
        depth=depth,
        boundary="none",
        meta=np.empty((0,) * array.ndim, plan.dtype),
        device=device,
        plan=dask.delayed(plan, traverse=False, pure=True),
    )
    return restored.rechunk(array.chunks)


def _chunks(length: int, wanted: int, letter: str, cut: list[int]) -> tuple[int, ...]:
    """Whole steps. A short rest joins the chunk before it, and channels stay together."""
    halo, step = cut
    if letter not in "TZYX":
        return (length,)
    size = -(-max(wanted, _HALOS_IN_CHUNK * halo) // step) * step
    count = max(length - max(_HALOS_IN_CHUNK * halo, 1), 0) // size
    return (size,) * count + (length - count * size,)


def _middle(length: int, most: int, step: int = 1) -> slice:
    start = max(length - most, 0) // 2 // step * step
    return slice(start, start + most)


def _sample(array: Any, axes: str, *, is_seamless: bool) -> Any:
    """A blur is measured on edges, so its sample is the most varied of some pieces, with no seam."""
    lengths = list(zip(array.shape, axes, strict=True))
    outer = sum(n > 1 for n, letter in lengths if letter in "TZ")
    depths, side = _SAMPLE_DEPTHS[outer == 2], _SAMPLE_SIDES[outer > 0]
    array = array[tuple(_middle(n, depths.get(letter, n)) for n, letter in lengths)]

    def strips(whole: Any, letter: str) -> list[Any]:
        axis = axes.index(letter)
        if whole.shape[axis] <= side:
            return [whole]
        # Every colour mosaic repeats after 12 pixels.
        width = (side if is_seamless else side // _STRIPS) // 12 * 12
        starts = np.linspace(0, whole.shape[axis] - width, _STRIPS).astype(int) // 12 * 12
        return [whole[(slice(None),) * axis + (slice(start, start + width),)] for start in starts]

    pieces = [strips(row, "X") for row in strips(array, "Y")]
    if not is_seamless:
        rows = [da.concatenate(row, axes.index("X")) for row in pieces]
        return da.concatenate(rows, axes.index("Y"))
    flat = list(itertools.chain(*pieces))
    spreads = dask.compute(*map(da.nanstd, flat)) if len(flat) > 1 else [0]
    return flat[np.argmax(np.nan_to_num(spreads))]


def _plan(sample: NDArray[Any], axes: str, device: DeviceOptions, options: dict[str, Any]) -> _Plan:
    engine, options, said = shared_engine(**device), dict(options), []
    with warnings.catch_warnings(action="ignore", category=RestorationWarning):
        if "S" in axes and options.get("axes") is None:
            # Only the data tell colours from channels.
            plane = sample[tuple(slice(None) if letter in "YXS" else 0 for letter in axes)]
            found = engine._restore(plane, {"prior": "tv", "alpha": 0}).report["axes"]
            axes = axes.replace("S", "S" if "S" in found else "C")
        options["axes"] = axes
        if isinstance(options.get("psf"), str) and options["psf"] == "auto":
            index = [
                slice(None) if letter in "YXS" else slice(n // 2, n // 2 + 1)
                for n, letter in zip(sample.shape, axes, strict=True)
            ]
            report = engine._restore(sample[tuple(index)], options | {"save_psf": True}).report
            said += report["warnings"]
            blurred = {"psf": report["save_psf"]}
            options |= blurred if report["psf"] else dict.fromkeys(("psf", "fwhm", "transfer"))

        # Stars in any chunk may outgrow a camera's integers.
        may_overflow = (
            options.get("psf") is not None and sample.dtype.kind in "iu" and sample.itemsize > 1
        )
        if may_overflow and options.get("depth") is None:
            options["depth"] = np.promote_types(sample.dtype, np.float32)
        calibration, cuts = engine._calibrate(sample, options)
        sides = zip(sample.shape, axes, strict=True)
        part = sample[
            tuple(_middle(n, _TRIAL_SIDE if letter in "YX" else n, 12) for n, letter in sides)
        ]
        trial, report = engine._restore(part, options)
    if any(warning["code"] == "floats" for warning in report["warnings"]):
        options["depth"] = trial.dtype
    return _Plan(options, calibration, cuts, trial.dtype, said + report["warnings"])


def _restore_chunk(chunk: NDArray[Any], device: DeviceOptions, plan: _Plan) -> NDArray[Any]:
    return shared_engine(**device)._restore(chunk, plan.options, plan.calibration).array
