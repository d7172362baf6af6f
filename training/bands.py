"""The bands of frequency in which noise is described. `src/noise/bands.rs` has the same ones."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.fft import dct

Array = NDArray[Any]

SIDE = 16
BANDS = 12
LOWEST, CORNER, ROWS, COLUMNS = 0, 9, 10, 11
RING_STARTS = (2.9, 5, 8, 12, 16)

# Luma and two chroma channels from red, green and blue.
OPPONENT = np.array([[1, 1, 1], [1, 0, -1], [-1, 2, -1]], np.float32)
OPPONENT /= np.linalg.norm(OPPONENT, axis=1, keepdims=True)


def band_of(across: int, down: int) -> int:
    ring = int(np.searchsorted(RING_STARTS, np.hypot(across, down), side="right"))
    if ring == 0:
        return LOWEST
    if across == 0 or down == 0:
        return ROWS if across == 0 else COLUMNS
    return CORNER if ring == len(RING_STARTS) else 2 * ring - (across >= down)


_WAVES = dct(np.eye(SIDE, dtype=np.float32), axis=0, norm="ortho")
_MEMBERS = np.eye(BANDS, dtype=np.float32)[[band_of(i % SIDE, i // SIDE) for i in range(SIDE**2)]]
_MEMBERS[0] = 0
COUNTS = _MEMBERS.sum(0)


def cells(planes: Array, side: int = SIDE) -> Array:
    """From (..., height, width) to (..., cell, row, column), with the cells in reading order."""
    *outer, height, width = planes.shape
    split = planes.reshape(*outer, height // side, side, width // side, side)
    return split.swapaxes(-3, -2).reshape(*outer, -1, side, side)


def coefficients(squares: Array) -> Array:
    """The orthonormal DCT of each cell, in reading order."""
    centred = squares - squares.mean((-2, -1), keepdims=True)
    return (_WAVES @ centred @ _WAVES.T).reshape(*squares.shape[:-2], SIDE**2)


def by_band(values: Array) -> Array:
    """The mean over the coefficients of each band."""
    return values @ (_MEMBERS / COUNTS)
