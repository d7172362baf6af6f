"""What the noise estimator sees of each cell. `src/noise/features.rs` computes the same."""

import numpy as np

from bands import BANDS, SIDE, Array, by_band, cells, coefficients

FEATURES = 3 * BANDS + 25
# The bands that set an image's reference level, and the least energy as a share of that level.
REFERENCE_BANDS = slice(3, 9)
FLOOR = 1e-5
# Places in the sorted energies of a cell's 16 squares.
RANKS = [1, 4, 8, 12, 15]
JPEG_SIDE = 8


def haar(squares: Array) -> tuple[Array, Array]:
    """The orthonormal sums of 2×2 pixels, and the mean energy of their three details."""
    a, b, c, d = (squares[:, row::2, column::2] for row in (0, 1) for column in (0, 1))
    sums = (a + b + c + d) / 2
    return sums, ((a + b - c - d) ** 2 + (a - b + c - d) ** 2 + (a - b - c + d) ** 2) / 12


def standardised(values: Array) -> Array:
    rows = values.reshape(len(values), -1)
    rows = rows - rows.mean(1, keepdims=True)
    return rows / np.sqrt((rows * rows).mean(1, keepdims=True) + FLOOR)


def shape_of(values: Array) -> list[Array]:
    """Skewness and kurtosis, compressed."""
    rows = standardised(values)
    squares = rows * rows
    return [np.arcsinh((squares * rows).mean(1)), np.log1p((squares * squares).mean(1)) - np.log(4)]


def grid_contrast(squares: Array) -> Array:
    """How much larger the steps across are on the image's strongest grid of JPEG blocks."""
    steps = abs(np.diff(squares, 3)).mean(1) + FLOOR
    steps /= steps.mean(1, keepdims=True)
    by_phase = np.stack([steps[:, phase::JPEG_SIDE].mean(1) for phase in range(JPEG_SIDE)])
    return by_phase[by_phase.mean(1).argmax()] - 1


def own_features(squares: Array) -> Array:
    """`squares` are in units of the reference level."""
    squares = squares - squares.mean((1, 2), keepdims=True)
    sizes = abs(coefficients(squares))
    energies = np.log(by_band(sizes * sizes) + FLOOR)
    sparseness = np.log(by_band(np.sqrt(sizes)) ** 4 + FLOOR) - energies + 0.8
    sums, fine = haar(squares)
    means, coarse = haar(sums)
    fine, coarse = (np.log(e.reshape(-1, SIDE) + FLOOR) for e in (haar(fine)[0] / 2, coarse))
    around = (
        squares[:, :-2, 1:-1] + squares[:, 2:, 1:-1] + squares[:, 1:-1, :-2] + squares[:, 1:-1, 2:]
    )
    peaks = squares[:, 1:-1, 1:-1] - around / 4
    middle = np.sort(peaks.reshape(len(peaks), -1) ** 2)[:, (SIDE - 2) ** 2 // 2]
    singles = [
        np.log(middle + FLOOR) / 2,
        (standardised(fine) * standardised(means)).mean(1),
        (standardised(fine) * standardised(coarse)).mean(1),
        *shape_of(peaks),
        *shape_of(squares),
        4 * (abs(np.diff(squares)) < 1e-3).mean((1, 2)),
        4 * (squares < squares.min((1, 2), keepdims=True) + 1e-3).mean((1, 2)),
        4 * (squares > squares.max((1, 2), keepdims=True) - 1e-3).mean((1, 2)),
        grid_contrast(squares) + grid_contrast(squares.swapaxes(1, 2)),
    ]
    ranked = [np.sort(e)[:, RANKS] / 2 for e in (fine, coarse)]
    return np.column_stack([energies / 2, sparseness, *ranked, *singles])


def features(channels: Array) -> tuple[Array, Array]:
    """For grey, or luma and chroma: (channel, cell, feature), and each channel's reference variance."""
    squares = cells(channels)
    energies = by_band(coefficients(squares) ** 2)
    middles = np.sort(energies[..., REFERENCE_BANDS].mean(-1))[:, squares.shape[1] // 2]
    references = np.maximum(middles, FLOOR * energies.mean((1, 2)) + 1e-30)
    brightness = squares[0].mean((1, 2))
    rank = (brightness.argsort().argsort() + 0.5) / len(brightness)
    above_darkest = np.log1p((brightness - brightness.min()) / np.sqrt(references[0])) / 3
    rows = []
    for index, reference in enumerate(references):
        others = np.zeros_like(energies[0])
        if len(channels) == 3:
            others = (
                np.log((energies[0] if index else energies[1:].mean(0)) / reference + FLOOR) / 2
            )
        flags = np.broadcast_to([len(channels) == 3, index > 0], (len(rank), 2))
        own = own_features(squares[index] / np.sqrt(reference))
        rows.append(np.column_stack([own, others, flags, above_darkest, rank]))
    return np.clip(rows, -8, 8).astype(np.float32), references
