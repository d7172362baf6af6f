"""Races deblurring, holes, sparse solving and codecs against scikit-image, scikit-learn and Pillow.

Our times are from file to file. The peers' leave out starting, and files unless the race is about those.
"""

import argparse
import time
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from PIL import Image
from scipy import ndimage
from skimage import restoration

from programs import build, run

SIGMA = 2.0
BLUR = 1.6


def timed(job: Callable[[], Any]) -> tuple[float, Any]:
    start = time.perf_counter()
    result = job()
    return time.perf_counter() - start, result


def ours(folder: Path, data: Any, *options: object, command: str = "") -> tuple[float, Any]:
    np.save(folder / "input.npy", data)
    files = [folder / "input.npy", "-o", folder / "output.npy", "--force", "--quiet"]
    seconds = run(build(), *command.split(), *files, *options)[0]
    return seconds, np.load(folder / "output.npy")


def show(job: str, peer: str, truth: Any, *results: tuple[float, Any]) -> None:
    (our_time, our_error), (its_time, its_error) = (
        (seconds, np.sqrt(np.mean((result - truth) ** 2))) for seconds, result in results
    )
    print(
        f"{job}: {our_time:.2f} s, RMS error {our_error:.3g}; {peer}: {its_time:.2f} s, "
        f"{its_error:.3g}; {its_time / our_time:.2f}×",
        flush=True,
    )


def mirrored(photo: Image.Image, width: int, height: int) -> Any:
    pixels = np.asarray(photo)[:height, :width]
    missing = [(0, height - pixels.shape[0]), (0, width - pixels.shape[1]), (0, 0)]
    return np.pad(pixels, missing[: pixels.ndim], "symmetric")


def noisy(scene: Any) -> Any:
    return (scene + np.random.default_rng(1).normal(0, SIGMA, scene.shape)).astype("f4")


def blurred(photo: Image.Image, side: int, blur: float) -> tuple[Any, Any, Any]:
    """The scene, its image and the PSF."""
    scene, reach = mirrored(photo.convert("L"), side, side).astype(float), round(4 * blur)
    psf = ndimage.gaussian_filter(np.pad([[1.0]], reach), blur, mode="constant")
    return scene, noisy(ndimage.gaussian_filter(scene, blur)), psf


def deblur(folder: Path, photo: Image.Image, side: int) -> None:
    scene, image, psf = blurred(photo, side, BLUR)
    peer = timed(lambda: restoration.richardson_lucy(image.clip(0), psf, 30, clip=False))
    show(
        "Default with a PSF",
        "richardson_lucy",
        scene,
        ours(folder, image, f"--psf=gaussian:{BLUR}"),
        peer,
    )


def tikhonov(folder: Path, photo: Image.Image, side: int) -> None:
    scene, image, psf = blurred(photo, side, BLUR)
    peer = timed(lambda: 255 * restoration.unsupervised_wiener(image / 255, psf, rng=1)[0])
    own = ours(folder, image, f"--psf=gaussian:{BLUR}", "--prior=tikhonov")
    show("tikhonov", "unsupervised_wiener", scene, own, peer)


def mask(folder: Path, photo: Image.Image, side: int) -> None:
    """A tenth of the pixels are missing, and so are scratches 5 pixels wide."""
    scene = mirrored(photo.convert("L"), side, side).astype(float)
    y, x = np.indices(scene.shape)
    is_hole = (np.random.default_rng(2).random(scene.shape) < 0.1) | ((x + y // 3) % 97 < 5)
    np.save(folder / "mask.npy", ~is_hole)
    image = noisy(scene) * ~is_hole
    peer = timed(lambda: restoration.inpaint_biharmonic(image, is_hole))
    for prior in "auto", "tv":
        own = ours(folder, image, "--mask", folder / "mask.npy", "--prior", prior)
        show(f"A mask with {prior}", "inpaint_biharmonic", scene, own, peer)


def lasso(folder: Path, _: Image.Image, side: int) -> None:
    random = np.random.default_rng(3)
    matrix = random.normal(size=(side, side)) / np.sqrt(side)
    truth = random.normal(size=side) * (random.random(side) < 0.05)
    data = matrix @ truth + random.normal(0, 0.02, side)
    np.save(folder / "matrix.npy", matrix)
    model = import_module("sklearn.linear_model").LassoCV(fit_intercept=False, n_jobs=-1)
    peer = timed(lambda: model.fit(matrix, data).coef_)
    own = ours(folder, data, "--matrix", folder / "matrix.npy", "--prior=l1", command="solve")
    show("solve with l1", "LassoCV", truth, own, peer)


def wide_psf(folder: Path, photo: Image.Image, _: int) -> None:
    image = blurred(photo, 64, 50)[1]
    print(f"gaussian:50 on 64²: {ours(folder, image, '--psf=gaussian:50')[0]:.2f} s")


def codecs(folder: Path, photo: Image.Image, _: int) -> None:
    """With α = 0 the command only reads and writes, and opens the device."""
    picture = Image.fromarray(mirrored(photo.convert("RGB"), 6000, 4000))
    for extension, settings in ("jpg", {"quality": 95, "subsampling": 0}), ("png", {}):
        source, target = folder / f"input.{extension}", folder / f"output.{extension}"
        picture.save(source, None, **settings)
        start = time.perf_counter()
        Image.open(source).save(target, None, **settings)
        peer, size = time.perf_counter() - start, target.stat().st_size
        own = run(build(), source, "-o", target, "--force", "-q", "--alpha=0", "--sigma=1")[0]
        sizes = f"{target.stat().st_size / 1e6:.0f} MB against {size / 1e6:.0f}"
        print(
            f"24 megapixels of {extension}: {own:.2f} s; Pillow {peer:.2f} s; {peer / own:.2f}×; {sizes}"
        )


def main() -> None:
    parts = {part.__name__: part for part in (deblur, tikhonov, mask, lasso, wide_psf, codecs)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photo", type=Path, help="it is mirrored to the size that is needed")
    parser.add_argument("parts", nargs="+", choices=list(parts))
    parser.add_argument("--side", type=int, default=2048)
    arguments = parser.parse_args()
    for name in arguments.parts:
        with TemporaryDirectory() as folder:
            parts[name](Path(folder), Image.open(arguments.photo), arguments.side)


if __name__ == "__main__":
    main()
