"""Makes the manual's pictures in docs/pictures, from assets/ and from simulated scenes."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import tifffile
from PIL import Image
from scipy import ndimage, signal

import specimens
from programs import ROOT, build, run

GAP = 6


def restored(source: Path, *options: object) -> Path:
    output = source.with_stem("restored")
    run(build(), source, "-o", output, "--force", "--quiet", *options)
    return output


def save(name: str, panels: list[Any]) -> None:
    """Side by side, from values between 0 and 1."""
    gap = np.ones_like(panels[0][:, :GAP])
    row = np.hstack([part for panel in panels for part in (gap, panel)][1:])
    picture = Image.fromarray(np.rint(255 * row.clip(0, 1)).astype(np.uint8))
    picture.save(ROOT / f"docs/pictures/{name}.jpg", quality=92, subsampling=0)


def photographs(folder: Path) -> None:
    # A hook, as a hand draws it.
    path, time = np.zeros((17, 17)), np.linspace(0, 1, 400)
    np.add.at(
        path,
        (np.rint(11 - 6 * np.sin(3.6 * time)).astype(int), np.rint(3 + 10 * time).astype(int)),
        1,
    )
    np.save(folder / "shake.npy", ndimage.gaussian_filter(path, 0.5))
    panels, source = [], folder / "photo.png"
    jobs: list[tuple[list[Any], list[str]]] = [
        (["--sigma=20"], []),
        (["--sigma=2", "--psf", folder / "shake.npy"], ["--psf=auto"]),
    ]
    for damage, options in jobs:
        run(build(), "degrade", ROOT / "assets/astronaut.png", "-o", source, "--force", *damage)
        panels += [
            np.asarray(Image.open(file))[:240, 50:270] / 255
            for file in (source, restored(source, *options))
        ]
    save("photographs", panels)


def astronomy(folder: Path) -> None:
    random, side, sky = np.random.default_rng(1), 400, 200
    clouds = sum(
        s * ndimage.gaussian_filter(random.normal(size=(side, side)), s) for s in (3, 9, 27)
    )
    y, x = np.indices((side, side)) - side // 2
    scene = 40 * np.exp(1.5 * clouds - (x**2 + 2 * y**2) / 12_000)
    np.add.at(
        scene,
        tuple(random.integers(0, side, (2, 150))),
        600 * (1 + random.pareto(0.9, 150)).clip(0, 300),
    )
    psf = (1 + (x**2 + y**2)[180:221, 180:221] / 20) ** -3.0
    counts = random.poisson(sky + signal.fftconvolve(scene, psf / psf.sum(), "same")).astype("f4")
    np.save(folder / "sky.npy", counts)
    result = np.load(restored(folder / "sky.npy", "--psf=auto"))
    save("astronomy", [0.12 + np.arcsinh((image - sky) / 30) / 4.5 for image in (counts, result)])


def microscopy(folder: Path) -> None:
    counts = specimens.recorded((32, 160, 160), specimens.psf_in(folder), 300)[1]
    source = specimens.save(folder / "cells.tif", counts)

    def views(volume: Any) -> Any:
        light = (volume - specimens.OFFSET) / np.percentile(volume - specimens.OFFSET, 99.9)
        top, side = ndimage.zoom(light[16], 2, order=0), ndimage.zoom(light[:, 80], (5, 2), order=0)
        return np.vstack([top, np.ones_like(top[:GAP]), side]).clip(0) ** 0.7

    result = tifffile.imread(restored(source, "--psf", specimens.OPTICS))
    save("microscopy", [views(volume.astype(float)) for volume in (counts, result)])


def main() -> None:
    (ROOT / "docs/pictures").mkdir(exist_ok=True)
    for picture in photographs, astronomy, microscopy:
        with TemporaryDirectory() as folder:
            picture(Path(folder))


if __name__ == "__main__":
    main()
