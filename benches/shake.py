"""Scores deblurring on really shaken photographs, beside scikit-image's two deconvolvers.

The folder holds NAME.clean.png, NAME.kernelK.png and kernelK.png. Unknown options go to
denoise-image.
"""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from skimage.restoration import richardson_lucy, unsupervised_wiener

from programs import build, run

Pixels = NDArray[np.float64]

MARGIN = 16
MAX_SHIFT = 5


def read(file: Path) -> Pixels:
    pixels: Pixels = np.asarray(Image.open(file).convert("L"), np.float64)
    return pixels / 255


def aligned_psnr(clean: Pixels, image: Pixels) -> float:
    """Of the interior, at the best shift in half-pixel steps, since a capture sits off its scene."""
    fine = np.repeat(np.repeat(np.clip(image, 0, 1), 2, axis=0), 2, axis=1)
    fine = (fine[:-1, :-1] + fine[1:, :-1] + fine[:-1, 1:] + fine[1:, 1:]) / 4
    inner = clean[MARGIN:-MARGIN, MARGIN:-MARGIN]
    height, width = inner.shape
    starts = range(2 * (MARGIN - MAX_SHIFT), 2 * (MARGIN + MAX_SHIFT) + 1)
    shifted = (fine[y::2, x::2][:height, :width] for y in starts for x in starts)
    return float(-10 * np.log10(min(np.mean((view - inner) ** 2) for view in shifted)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--blind", action="store_true", help="only the peers get the kernel")
    args, options = parser.parse_known_args()
    program = build()

    print(f"{'PSNR':14}{'input':>8}{'Lucy':>8}{'Wiener':>8}{'ours':>8}")
    rows = []
    with TemporaryDirectory() as scratch:
        output = Path(scratch) / "output.png"
        for capture in sorted(args.folder.glob("*.kernel*.png")):
            scene, kernel = capture.stem.split(".")
            psf_file = args.folder / f"{kernel}.png"
            ours = "auto" if args.blind else psf_file
            run(program, capture, "--psf", ours, "-o", output, "--force", "--quiet", *options)
            blurred, psf = read(capture), read(psf_file) / read(psf_file).sum()
            lucy = richardson_lucy(blurred, psf, num_iter=30)
            wiener = unsupervised_wiener(blurred, psf, rng=0)[0]
            clean = read(args.folder / f"{scene}.clean.png")
            rows.append([aligned_psnr(clean, i) for i in (blurred, lucy, wiener, read(output))])
            print(f"{capture.stem:14}" + "".join(f"{psnr:8.2f}" for psnr in rows[-1]), flush=True)

    table = np.array(rows)
    print(f"{'mean':14}" + "".join(f"{psnr:8.2f}" for psnr in table.mean(axis=0)))
    leads = table[:, 3] - table[:, 1:3].max(axis=1)
    print(f"Above the better peer on each: {leads.mean():.2f} dB, least {leads.min():.2f} dB")


if __name__ == "__main__":
    main()
