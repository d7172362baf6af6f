"""Clean scenes: photographs from a folder, and drawings made from random numbers.

A scene is an array (plane, row, column) of red, green and blue from 0 to 1. A fourth plane marks
small spots, whose flux the loss protects.
"""

from collections.abc import Callable
from pathlib import Path
from string import ascii_letters, digits

import numpy as np
from numpy.random import Generator
from PIL import Image, ImageDraw, ImageFont
from scipy import ndimage

from bands import Array

SIDE = 256
DRAWINGS_OF_A_KIND = 60
PHOTO_SCALES = (1.0, 0.7, 0.5)


def spread(rng: Generator, low: float, high: float) -> float:
    """A draw whose logarithm is uniform."""
    return float(low * (high / low) ** rng.random())


def blurred(planes: Array, width: float | tuple[float, float]) -> Array:
    return ndimage.gaussian_filter(planes, width, axes=(-2, -1), truncate=3)


def field(rng: Generator, width: float, side: int = SIDE) -> Array:
    """A smooth random pattern with a standard deviation of 1."""
    spectrum = np.fft.rfft2(rng.standard_normal((side, side)))
    values = np.fft.irfft2(ndimage.fourier_gaussian(spectrum, width, side))
    return ((values - values.mean()) / values.std()).astype(np.float32)


def clouds(rng: Generator) -> Array:
    """A pattern with detail at all scales."""
    slope = rng.uniform(0.2, 1)
    values = np.sum([field(rng, width) * width**slope for width in (1.2, 3, 8, 20)], axis=0)
    return values / values.std()


def planes_of(picture: Image.Image) -> Array:
    return np.asarray(picture.convert("RGB"), np.float32).transpose(2, 0, 1) / 255


def tinted(rng: Generator, values: Array) -> Array:
    dark, light = rng.uniform(0, 0.4, (3, 1, 1)), rng.uniform(0.5, 1, (3, 1, 1))
    return dark + (light - dark) * (values - values.min()) / (np.ptp(values) + 1e-9)


def colour(rng: Generator) -> tuple[int, ...]:
    return tuple(int(c) for c in np.clip(rng.uniform(0, 255) + rng.normal(0, 35, 3), 0, 255))


def dead_leaves(rng: Generator) -> Array:
    """Shapes that hide each other, with sizes that follow a power law (Lee and others, 2001)."""
    picture = Image.new("RGB", (3 * SIDE, 3 * SIDE), colour(rng))
    draw, least = ImageDraw.Draw(picture), spread(rng, 4, 30)
    for radius in np.minimum(least / np.sqrt(rng.random(int(2e5 / least**2))), 250):
        x, y = rng.uniform(0, 3 * SIDE, 2)
        corners = int(rng.choice([3, 4, 4, 40]))
        draw.regular_polygon((x, y, radius), corners, rng.uniform(0, 360), colour(rng))
    return blurred(planes_of(picture.reduce(3)), rng.uniform(0, 0.8)) * (
        1 + rng.uniform(0, 0.08) * clouds(rng)
    )


def text(rng: Generator) -> Array:
    picture = Image.new("RGB", (2 * SIDE, 2 * SIDE), colour(rng))
    draw, top = ImageDraw.Draw(picture), 0.0
    while top < 2 * SIDE:
        size = spread(rng, 14, 80)
        words = "".join(rng.choice(list(ascii_letters + digits + " " * 12), 70))
        draw.text((0, top), words, colour(rng), ImageFont.load_default(size))
        top += size * rng.uniform(1, 2)
    for _ in range(rng.integers(12)):
        draw.line(list(rng.uniform(0, 2 * SIDE, 4)), colour(rng), int(rng.integers(1, 6)))
    turned = picture.rotate(rng.choice([0, rng.uniform(-30, 30)]), Image.Resampling.BICUBIC)
    return planes_of(turned.reduce(2))


def lattice(rng: Generator) -> Array:
    """Gratings and crystals, straight or bent."""
    places = np.indices((SIDE, SIDE)) + rng.choice([0, 1, 4]) * field(rng, 30)
    period, turn, between = spread(rng, 3, 20), rng.uniform(0, np.pi), rng.uniform(1, 1.6)
    angles = turn + between * np.arange(rng.integers(1, 4))
    phases = [(np.cos(a) * places[0] + np.sin(a) * places[1]) * 2 * np.pi / period for a in angles]
    values = np.exp(spread(rng, 0.1, 0.4 * period) * np.cos(phases).mean(0))
    return tinted(rng, values * np.exp(rng.choice([0, 0.3]) * field(rng, 25)))


def speckle(rng: Generator) -> Array:
    """Sprayed targets, grains and fibres."""
    values = field(rng, spread(rng, 0.8, 4))
    if rng.random() < 0.4:
        values = blurred(values, (0, spread(rng, 1, 6)))
        values = ndimage.rotate(
            values / values.std(), rng.uniform(0, 90), (0, 1), False, mode="wrap"
        )
    shaped = np.tanh(spread(rng, 1.5, 30) * (values - rng.uniform(0, 0.8)))
    return tinted(rng, blurred(shaped, rng.uniform(0.4, 1.1)))


def points(rng: Generator, fluxes: Array, width: float) -> Array:
    """Gaussian spots between the pixels, whose peaks are `fluxes`."""
    centres = rng.uniform(0, SIDE, (2, len(fluxes), 1))
    down, across = np.exp(-0.5 * np.minimum(((np.arange(SIDE) - centres) / width) ** 2, 80))
    return (down.T * fluxes) @ across


def stars(rng: Generator) -> Array:
    """Spots on nothing, or on a nebula. Most are faint, and a few are 7,500 times as high."""
    count, width = int(spread(rng, 20, 500)), spread(rng, 0.55, 2.2)
    peaks = np.minimum(0.004 * rng.random(count) ** -rng.uniform(0.4, 1.3), 30)
    seed = rng.integers(1 << 30)
    cores, wings, marks = (
        points(np.random.default_rng(seed), heights, size * width)
        for heights, size in ((peaks, 1), (peaks, 2.5), (np.ones_like(peaks), 1.6))
    )
    nebula = rng.choice([0, spread(rng, 3e-4, 1e-2)]) * np.exp(0.7 * blurred(clouds(rng), width))
    light = cores + rng.choice([0, 0.04]) * wings + nebula
    return np.concatenate([light * rng.uniform(0.6, 1, (3, 1, 1)), [np.minimum(marks, 1)]])


def cells(rng: Generator) -> Array:
    """Nuclei, membranes and vesicles, with haze."""
    seeds = rng.random((SIDE, SIDE)) < spread(rng, 1e-4, 4e-3)
    seeds[SIDE // 2, SIDE // 2] = True
    distance, nearest = ndimage.distance_transform_edt(~seeds, return_indices=True)
    level = rng.uniform(0.2, 1, (SIDE, SIDE))[tuple(nearest)]
    radius = rng.uniform(0.15, 0.5) / np.sqrt(seeds.mean())
    bodies = (distance * (1 + 0.15 * field(rng, radius / 2)) < radius) * level
    walls = ndimage.morphological_gradient(level, 2) > 0
    grain = np.exp(rng.uniform(0.05, 0.5) * clouds(rng))
    vesicles = points(rng, rng.random(400) ** 3, rng.uniform(0.7, 2.5)) * blurred(bodies, 6)
    parts = np.array([bodies * grain, walls * grain, vesicles], np.float32)
    mixing = rng.random((3, 3)) ** 3 + [0.1, 0, 0]
    return focused(rng, np.tensordot(mixing, parts, 1))


def filaments(rng: Generator) -> Array:
    light = np.zeros((3, SIDE, SIDE), np.float32)
    length, bend, disorder = (
        int(spread(rng, 20, 500)),
        spread(rng, 0.003, 0.12),
        spread(rng, 0.1, 3),
    )
    for _ in range(int(spread(rng, 3e3, 6e4) / length)):
        angles = disorder * rng.normal() + np.cumsum(rng.normal(0, bend, length))
        path = rng.uniform(0, SIDE, (2, 1)) + 0.5 * np.cumsum([np.cos(angles), np.sin(angles)], 1)
        tint = rng.lognormal(0, 0.7) * rng.uniform(0.5, 1, (3, 1))
        for corner in ((0, 0), (0, 1), (1, 0), (1, 1)):
            pixels = np.floor(path).astype(int) + np.array(corner)[:, None]
            share = (1 - abs(path - pixels)).prod(0)
            np.add.at(light, (np.arange(3)[:, None], *(pixels % SIDE)), tint * share)
    return focused(rng, light * np.exp(rng.uniform(0, 1) * field(rng, 25)))


def focused(rng: Generator, light: Array) -> Array:
    image = blurred(light, spread(rng, 0.7, 2.5)) + spread(rng, 0.05, 2) * blurred(light, 8)
    return np.minimum(image / (np.quantile(image, 0.998) + 1e-9), 1.5)


def plain(rng: Generator) -> Array:
    return 0.3 + rng.choice([0, 0.2]) * rng.random() * tinted(rng, field(rng, 40))


DRAWINGS: tuple[Callable[[Generator], Array], ...] = (
    dead_leaves,
    text,
    lattice,
    speckle,
    stars,
    cells,
    filaments,
    plain,
)


class Scenes:
    def __init__(self, photos: list[Path], seed: int, drawings: int = DRAWINGS_OF_A_KIND) -> None:
        rng = np.random.default_rng(seed)
        self.kinds = {
            draw.__name__: [draw(rng).astype(np.float32) for _ in range(drawings)]
            for draw in DRAWINGS
        }
        self.kinds["photo"] = [
            planes_of(picture.resize(size, Image.Resampling.LANCZOS))
            for picture in map(Image.open, photos)
            for scale in PHOTO_SCALES
            if min(size := (int(scale * picture.width), int(scale * picture.height))) >= SIDE
        ]

    def crop(self, rng: Generator, side: int, **shares: float) -> Array:
        """A square, turned and mirrored, of a kind that is drawn by `shares`. It has four planes."""
        odds = np.array(list(shares.values()))
        scenes = self.kinds[rng.choice(list(shares), p=odds / odds.sum())]
        scene = scenes[rng.integers(len(scenes))]
        top, left = rng.integers(np.array(scene.shape[1:]) - side + 1)
        square = np.rot90(
            scene[:, top : top + side, left : left + side], int(rng.integers(4)), (1, 2)
        )
        planes = np.zeros((4, side, side), np.float32)
        planes[: len(square)] = square[:, :: rng.choice([-1, 1])]
        if rng.random() < 0.3:
            planes[:3] = planes[rng.permutation(3)]
        return planes
