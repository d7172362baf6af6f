"""The keywords, and their translation into the command's words."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal, TypeAlias, TypedDict

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

if TYPE_CHECKING:
    from ._native import _Array, _Request

Path: TypeAlias = str | os.PathLike[str]
# An array, or the name of a file.
Source: TypeAlias = ArrayLike | Path
Numbers: TypeAlias = float | Sequence[float] | NDArray[Any]

# The keywords that take an array wherever the command takes a file.
_SOURCES = {"psf", "mask", "reference", "matrix", "clean", "observed", "adjoint"}
# Samples that are not in C order are copied in runs of this length.
_RUN_LENGTH = 1 << 16


class DeviceOptions(TypedDict, total=False):
    adapter: str | int | None
    require_gpu: bool


class _Penalty(TypedDict, total=False):
    prior: str | None
    epsilon: float | None
    repeats: int | None


class _Choice(_Penalty, total=False):
    rule: str | None
    alpha: Numbers | None
    sigma: float | None
    a_priori: Numbers | None
    reference: Source | None
    model: Path | None
    method: str | None
    pairs: int | None


class _Blur(TypedDict, total=False):
    psf: Source | None
    psf_oversample: int | None
    border: str | None
    transfer: Literal["auto", "linear", "srgb"] | None
    channels: str | None
    basis: str | None


class RestoreOptions(_Choice, _Blur, total=False):
    axes: str | None
    voxel: Numbers | None
    planes: Literal["auto", "together", "apart"] | None
    depth: DTypeLike | None
    cfa: str | None
    no_data: float | Literal["none"] | None
    mask: Source | None
    gain: float | None
    read_noise: float | None
    offset: float | None
    strength: Numbers | None
    grain: float | None
    outliers: Literal["auto", "keep", "remove"] | None
    fwhm: float | None
    nonnegative: bool
    max_memory: int | str | None
    residual: bool | Path | None
    save_psf: bool | Path | None
    force: bool


class SolveOptions(_Choice, total=False):
    matrix: Source | None
    target_residual: float | None
    target_penalty: float | None
    alpha_range: Numbers | None
    loss: str | None
    line_search: bool


class LearnOptions(_Penalty, _Blur, total=False):
    clean: Source | None
    observed: Source | None
    adjoint: Source | None
    matrix: Source | None
    rank: int | None
    centre: bool
    add_to: Path | None
    shape: str | None
    force: bool


class PsfOptions(TypedDict, total=False):
    axes: str | None
    voxel: Numbers | None
    plane: int | None
    transfer: Literal["auto", "linear", "srgb"] | None


def stream(values: ArrayLike) -> "_Array":
    """An array as the native part reads it."""
    array = np.asarray(values)
    if array.dtype.kind not in "biuf":
        raise TypeError(f"an array of real numbers is needed, not one of {array.dtype}")
    dtype = np.dtype(np.float64) if array.itemsize > 8 else array.dtype

    def runs() -> Iterator[NDArray[np.uint8]]:
        flags: Any = ["external_loop", "buffered", "grow_inner", "zerosize_ok"]
        access: Any = ["readonly", "contig"]
        iterator = np.nditer(array, flags, access, dtype, "C", "same_kind", buffersize=_RUN_LENGTH)
        return (np.asarray(run).view(np.uint8) for run in iterator)

    return dtype.str, array.shape, runs()


def request(
    known: type, options: Mapping[str, Any], *first: str, data: Source | None = None
) -> "_Request":
    """The command line that starts with `first`, and has `data` as its input."""
    words = list(first)
    arrays: dict[str, _Array] = {}

    def source(name: str, value: Any) -> str:
        if isinstance(value, str | os.PathLike):
            return os.fsdecode(value)
        arrays[f"<{name}>"] = stream(value)
        return f"<{name}>"

    for key, value in options.items():
        if key not in known.__annotations__:
            raise TypeError(f"unexpected keyword argument {key!r}")
        flag = "--" + key.replace("_", "-")
        if isinstance(value, bool | np.bool_):
            # This name asks for an array in the place of a file.
            suffix = "=<array>" if key in ("residual", "save_psf") else ""
            words += [flag + suffix] if value else []
        elif value is not None:
            words.append(f"{flag}={source(key, value) if key in _SOURCES else _text(key, value)}")
    return words + ([] if data is None else ["--", source("data", data)]), arrays


def _text(key: str, value: Any) -> str:
    if key == "depth" and not (isinstance(value, str) and re.fullmatch("[uif](8|16|32|64)", value)):
        return f"{np.dtype(value).kind}{8 * np.dtype(value).itemsize}"
    if isinstance(value, str | os.PathLike):
        return os.fsdecode(value)
    # Python's own numbers print all their digits.
    return ",".join(map(str, np.ravel(value).tolist()))


def with_keywords(message: str) -> str:
    """Names the command's options as keywords."""
    kinds = (DeviceOptions, RestoreOptions, SolveOptions, LearnOptions, PsfOptions)
    flags = "|".join({key.replace("_", "-") for kind in kinds for key in kind.__annotations__})
    flag = rf"(?<![\w/.-])--({flags})(?![\w/-]|\.\w)(?: <[^>]*>)?"
    return re.sub(flag, lambda found: found[1].replace("-", "_"), message)
