"""Measures the flux that faint spots keep, and the spots that appear in empty frames.

Unknown options go to denoise-image.
"""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from numpy.typing import NDArray
from skimage.feature import peak_local_max

from programs import build, run

Pixels = NDArray[np.float64]

SIDE = 512
SPACING = 24
# The background in photons, and the read noise in electrons.
SKY, READ_NOISE = 20.0, 2.0
# After matched filtering, in σ of the background.
HEIGHTS = (3, 4, 6, 10, 20)
WIDTHS = (0.7, 1.3, 2.5)


def denoised(counts: Pixels, options: list[str]) -> Pixels:
    with TemporaryDirectory() as folder:
        noisy, output = Path(folder) / "noisy.npy", Path(folder) / "output.npy"
        np.save(noisy, counts.astype(np.float32))
        run(build(), noisy, "-o", output, "--quiet", *options)
        return np.array(np.load(output), np.float64)


def flux_kept(random: np.random.Generator, width: float, options: list[str]) -> list[float]:
    """For each height, within three widths. The background is known."""
    line = np.arange(SPACING // 2, SIDE - SPACING // 2, SPACING)
    centres = np.array([(y, x) for y in line for x in line]) + random.uniform(
        -2, 2, (len(line) ** 2, 2)
    )
    heights = random.choice(HEIGHTS, len(centres))
    down, across = ((np.arange(SIDE) - centres[:, [axis]]) ** 2 for axis in (0, 1))
    peaks = heights * np.sqrt((SKY + READ_NOISE**2) / np.pi) / width
    light = (np.exp(-down / (2 * width**2)).T * peaks) @ np.exp(-across / (2 * width**2))
    result = denoised(random.normal(random.poisson(SKY + light), READ_NOISE), options) - SKY
    apertures = (np.add.outer(y, x) <= (3 * width) ** 2 for y, x in zip(down, across, strict=True))
    sums = np.array([(result[inside].sum(), light[inside].sum()) for inside in apertures])
    return [float(np.divide(*sums[heights == height].sum(0))) for height in HEIGHTS]


def empty_frames(random: np.random.Generator) -> dict[str, Pixels]:
    shape = (SIDE, SIDE)
    return {
        "CCD": random.normal(random.poisson(SKY, shape), READ_NOISE),
        "sCMOS": random.normal(random.poisson(3, shape), random.lognormal(0.3, 0.4, shape)),
        "EMCCD": random.normal(random.gamma(random.poisson(0.7, shape) + 1e-9), 0.2),
        "Counter": random.poisson(0.2, shape).astype(np.float64),
    }


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__).parse_known_args()[1]
    random = np.random.default_rng(0)
    print("Flux kept, by height: " + "".join(f"{height:>6}σ" for height in HEIGHTS))
    for width in WIDTHS:
        kept = flux_kept(random, width, options)
        print(
            f"{f'σ of {width} pixels':22}" + "".join(f"{share:7.2f}" for share in kept), flush=True
        )
    print(f"Peaks in {SIDE}² empty pixels, above these shares of the input's σ: 0.25, 0.5, 1")
    for name, frame in empty_frames(random).items():
        result = denoised(frame, options)
        lifts = (result - np.median(result)) / frame.std()
        counts = [len(peak_local_max(lifts, 2, threshold_abs=least)) for least in (0.25, 0.5, 1)]
        print(f"{name:22}" + "".join(f"{count:7}" for count in counts), flush=True)


if __name__ == "__main__":
    main()
