"""The calls that need no engine of the caller's own."""

from typing import Any, Literal, Unpack

from numpy.typing import ArrayLike, NDArray

from ._engine import Progress, shared_engine
from ._options import (
    DeviceOptions,
    LearnOptions,
    Path,
    PsfOptions,
    RestoreOptions,
    SolveOptions,
    Source,
)


def restore(
    array: ArrayLike,
    *,
    progress: Progress | None = None,
    adapter: str | int | None = None,
    require_gpu: bool = False,
    **options: Unpack[RestoreOptions],
) -> Any:
    """Removes the noise from an image, a volume or a movie, and the blur that `psf` describes.

    Parameters
    ----------
    array
        Real numbers of any type, scale and layout. NaN and masked entries are missing, and stay so.
    progress
        Is called with the share that is done, from 0 to 1, on another thread.
    axes
        What each axis is, such as ``"ZYX"``: T, Z, C (separate channels), Y, X or S (colours).
        By default they are guessed.
    psf
        An array, a file, ``"auto"``, or a model such as ``"gaussian:1.5"`` or ``"widefield:1.4,520"``.
    voxel
        The spacing along Z, Y and X in µm.
    strength
        Multiplies the automatic strength.
    **options
        The other options of the command, which ``denoise-image --help`` lists.

    Returns
    -------
    An array of the same shape and type, or of floats if integers cannot hold the result. A Dask array
    gives a lazy Dask array.

    Raises
    ------
    TypeError, ValueError
        If the array or an option cannot be used.
    DeviceError
        If there is no fitting device, or it fails.
    """
    device = DeviceOptions(adapter=adapter, require_gpu=require_gpu)
    if type(array).__module__.startswith("dask."):
        from ._dask import restore_lazily

        if progress is not None:
            raise ValueError("a Dask array takes no progress; Dask shows its own")
        return restore_lazily(array, device, dict(options))
    return shared_engine(**device).restore(array, progress=progress, **options).array


def solve(
    data: Source, *, adapter: str | int | None = None, **options: Unpack[SolveOptions]
) -> NDArray[Any]:
    """Denoises a signal, or solves ``data = matrix @ x + noise``. A 2-D array has one vector to a row.

    The keywords are the options of ``denoise-image solve``.
    """
    return shared_engine(adapter=adapter).solve(data, **options).array


def find_psf(
    image: Source, *, adapter: str | int | None = None, **options: Unpack[PsfOptions]
) -> NDArray[Any]:
    """Measures the PSF from stars, a z-stack of beads, or the edges in a blurred picture."""
    return shared_engine(adapter=adapter).find_psf(image, **options).array


def learn(
    kind: Literal["subspace", "alpha", "operator"],
    samples: Source | None = None,
    *,
    output: Path,
    adapter: str | int | None = None,
    **options: Unpack[LearnOptions],
) -> dict[str, Any]:
    """Learns a model and writes it to `output`, which `restore` and `solve` then take as `model`.

    A subspace is learned from noisy `samples`, and α or an operator from `clean` and `observed`. Each
    is a folder, a file, or an array whose first axis runs over the samples. The keywords are the
    options of ``denoise-image learn``. Returns what its ``--json`` reports.
    """
    return shared_engine(adapter=adapter).learn(kind, samples, output=output, **options)
