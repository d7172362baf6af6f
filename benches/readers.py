"""Samples and metadata as Pillow, tifffile and astropy see them."""

import json
import re
from collections.abc import Callable
from itertools import dropwhile
from pathlib import Path
from typing import Any

import imagecodecs
import numpy as np
import tifffile
from astropy.io import fits
from PIL import Image

Content = tuple[list[Any], dict[str, object]]

MIN_JPEG_PSNR = 40.0
# How the samples are laid out and compressed, and what is derived from them.
STORAGE_TAGS = {258, 259, 262, 266, 273, 277, 278, 279, 284, 317, 322, 323, 324, 325, 339, 347}
STORAGE_TAGS |= {280, 281, 330, 340, 341, 530, 532, 32995, 37724}
RENEWED_CARDS = {"DATAMIN", "DATAMAX", "CHECKSUM", "DATASUM"}


def pillow_metadata(image: Image.Image) -> dict[str, object]:
    image.load()
    encoding = {"interlace", "transparency", "progressive", "progression", "adobe", "mp"}
    encoding |= {"adobe_transform", "mpoffset"}
    return {str(key): value for key, value in image.info.items() if key not in encoding}


def read_png(path: Path) -> Content:
    """Pillow reads only 8 bits of colour, so libpng gives the samples."""
    with Image.open(path) as image:
        return [imagecodecs.png_decode(path.read_bytes())], pillow_metadata(image)


def read_jpeg(path: Path) -> Content:
    with Image.open(path) as image:
        return [np.asarray(image)], pillow_metadata(image)


def tiff_samples(page: Any, is_microscopy: bool) -> Any:
    """Palettes and fewer than 8 bits are widened."""
    samples = page.asarray()
    if page.photometric == tifffile.PHOTOMETRIC.PALETTE and not is_microscopy:
        colours = page.colormap.T
        if step := next((step for step in (257, 256) if not (colours % step).any()), None):
            colours = (colours // step).astype(np.uint8)
        return colours[samples.astype(int)]
    if page.bitspersample < 8:
        return samples.astype(np.uint8) * (255 // (2**page.bitspersample - 1))
    return samples


def read_tiff(path: Path) -> Content:
    with tifffile.TiffFile(path) as file:
        is_microscopy = file.is_imagej or file.is_ome
        samples = [tiff_samples(page, is_microscopy) for page in file.pages]
        first, is_truncated = file.pages.first, file.series[0].is_truncated
        is_jpeg = first.compression == tifffile.COMPRESSION.JPEG
        is_ycbcr = first.photometric == tifffile.PHOTOMETRIC.YCBCR
        if is_truncated:  # Only the first page is listed.
            samples = list(file.asarray().reshape(-1, *first.shape))
        elif is_ycbcr and not is_jpeg:
            samples = [np.asarray(Image.fromarray(s, "YCbCr").convert("RGB")) for s in samples]
        metadata: dict[str, object] = {}
        for index, page in enumerate(file.pages):
            for tag in page.aspage().tags.values():
                if tag.code not in STORAGE_TAGS and (tag.code != 320 or is_microscopy):
                    value = tag.value
                    if tag.code == 270 and file.is_ome:
                        value = re.sub(f'FileName="{re.escape(path.name)}"', "", value)
                    if tag.code == 270 and file.is_shaped and value.startswith("{"):
                        value = json.loads(value) | {"truncated": None}
                    with np.printoptions(threshold=1 << 20):
                        metadata.setdefault(f"{tag.name} of page {index}", repr(value))
        if is_microscopy:
            metadata["series"] = [(series.axes, series.shape) for series in file.series]
        metadata["is lossy"] = is_jpeg or is_ycbcr
        return samples, metadata


def read_fits(path: Path) -> Content:
    samples: list[Any] = []
    metadata: dict[str, object] = {}
    with fits.open(path, memmap=False) as hdus:
        for index, hdu in enumerate(hdus):
            cards = [(card.keyword, str(card.value), card.comment) for card in hdu.header.cards]
            # Our line of history may run on through further cards.
            rest = dropwhile(lambda card: not card[1].startswith("denoise-image "), cards)
            ours = [card for card in rest if card[0] == "HISTORY"]
            cards = [card for card in cards if card not in ours and card[0] not in RENEWED_CARDS]
            metadata[f"header {index}"] = cards
            if ours:
                metadata["history"] = True
                metadata["stale"] = is_stale(hdu)
            if hdu.is_image and hdu.data is not None:
                samples.append(np.array(hdu.data))
            elif hdu.data is not None:
                metadata[f"table {index}"] = hdu.data.tobytes()
    return samples, metadata


def is_stale(hdu: Any) -> bool:
    if not hdu.verify_checksum() or not hdu.verify_datasum():
        return True
    header, values = hdu.header.copy(), hdu.data[np.isfinite(hdu.data)]
    extremes = {"DATAMIN": values.min(), "DATAMAX": values.max()}
    return any(not np.isclose(header.get(key, value), value) for key, value in extremes.items())


def read_npy(path: Path) -> Content:
    return [np.load(path)], {}


READERS: dict[str, Callable[[Path], Content]] = {
    ".png": read_png,
    ".npy": read_npy,
    **dict.fromkeys([".jpg", ".jpeg"], read_jpeg),
    **dict.fromkeys([".tif", ".tiff"], read_tiff),
    **dict.fromkeys([".fits", ".fit", ".fts"], read_fits),
}


def differences(original: Path, output: Path, same_samples: bool) -> list[str]:
    """All that `output` should have kept and has not."""
    read = READERS[original.suffix.lower()]
    (before, old), (after, new) = read(original), read(output)
    is_lossy = old.pop("is lossy", read is read_jpeg)
    faults = [f"{key} changed" for key, value in old.items() if new.get(key) != value]
    if read is read_fits and (not new.get("history") or new["stale"]):
        faults.append("there is no HISTORY line, or a card is stale")
    kinds = [[(a.shape, a.dtype.newbyteorder("=")) for a in arrays] for arrays in (before, after)]
    if kinds[0] != kinds[1]:
        return [*faults, f"{kinds[0][:3]} became {kinds[1][:3]}"]
    for a, b in zip(before, after, strict=True):
        if not np.array_equal(np.isfinite(a), np.isfinite(b)):
            faults.append("other samples are finite")
        elif same_samples and is_lossy:
            error = max(np.mean((a.astype(float) - b) ** 2), 1e-9)
            if (psnr := 10 * np.log10(255**2 / error)) < MIN_JPEG_PSNR:
                faults.append(f"the samples agree to only {psnr:.1f} dB")
        elif same_samples and not np.array_equal(a, b, equal_nan=True):
            faults.append("the samples changed")
    return faults
