"""Checks Zarr, MRC, NIfTI and tile-compressed FITS against each format's own Python package.

The package writes a file, the command passes it through `--alpha 0`, and the package reads the
output. The command also converts the file to NPY, which shows that it understood the samples.
"""

import argparse
import io
import json
import subprocess
import sys
import tempfile
import traceback
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import mrcfile
import nibabel
import numcodecs
import numpy as np
import tifffile
import zarr
from astropy.io import fits
from numpy.testing import assert_allclose, assert_array_equal
from ome_zarr import format as ome_format
from ome_zarr import writer
from ome_zarr.io import parse_url
from ome_zarr.reader import Reader
from ome_zarr_models import open_ome_zarr

from programs import build

SHAPE = (6, 40, 52)
MARK = "restored with --alpha 0"


@dataclass
class Bench:
    """The command, and an empty folder."""

    program: str
    folder: Path

    def convert(self, source: Path, name: str, *options: str) -> Path:
        output = self.folder / name
        command = [self.program, str(source), "-o", str(output), "--alpha", "0", "-q", *options]
        result = subprocess.run(command, capture_output=True, text=True, check=False)
        assert result.returncode == 0, result.stderr
        return output

    def samples(self, source: Path) -> Any:
        return np.load(self.convert(source, "samples.npy", "--force"))


def noise(dtype: str, shape: tuple[int, ...] = SHAPE) -> Any:
    lowest = 0 if "u" in dtype else -100
    return np.random.default_rng(1).uniform(lowest, lowest + 200, shape).astype(dtype)


def plain_zarr(bench: Bench, dtype: str, **options: Any) -> None:
    source, data = bench.folder / "a.zarr", noise(dtype)
    data[:4, :16] = 0  # These chunks are absent.
    before = zarr.create_array(source, data=data, chunks=(4, 16, 16), **options)
    after = zarr.open_array(bench.convert(source, "b.zarr"))
    assert MARK in after.attrs["denoise-image"][0]
    assert after.metadata.to_dict() | {"attributes": {}} == before.metadata.to_dict()
    floats = zarr.open_array(bench.convert(source, "c.zarr", "--depth", "f64"))
    assert (floats.dtype, floats.chunks, floats.shards) == ("f8", before.chunks, before.shards)
    for samples in after[:], floats[:], bench.samples(source):
        assert_array_equal(samples, data)


def ome_nodes(path: Path) -> list[Any]:
    """The image and its labels."""
    return [node for node in Reader(parse_url(path))() if node.data]


def ome_zarr(bench: Bench, version: Any, is_series: bool) -> None:
    source, data = bench.folder / "a.ome.zarr", noise("u2", (2, *SHAPE))
    root = zarr.open_group(source, mode="w", zarr_format=version.zarr_format)
    image = root.create_group("0") if is_series else root
    if is_series:
        layout = {"bioformats2raw.layout": 3}
        is_nested = version.zarr_format == 3
        root.attrs.update({"ome": layout | {"version": "0.5"}} if is_nested else layout)
    common = {
        "axes": "czyx",
        "fmt": version,
        "scale": {"c": 1.0, "z": 2000.0, "y": 500.0, "x": 250.0},
        "axes_units": dict.fromkeys("zyx", "nanometer"),
        "scale_factors": [{"z": 1, "y": 2, "x": 2}, {"z": 2, "y": 4, "x": 4}],
    }
    writer.write_image(data, image, **common)
    writer.write_labels((data > 99).astype("u1"), image, name="cells", scaler=None, **common)
    zarr.consolidate_metadata(source)
    output = bench.convert(source, "b.ome.zarr")
    before, after = (ome_nodes(path / image.path) for path in (source, output))
    assert [node.metadata for node in before] == [node.metadata for node in after]
    assert len(after) == 2
    for old, new in zip(before[1].data, after[1].data, strict=True):
        assert_array_equal(old, new)
    assert_array_equal(after[0].data[0], data)
    means = data.reshape(2, 3, 2, 10, 4, 13, 4).mean((2, 4, 6))
    assert_allclose(after[0].data[2], means, atol=1)
    with tifffile.TiffFile(bench.convert(source, "c.tif")) as file:
        series = file.series[0]
        assert_array_equal(series.asarray().transpose([series.axes.find(a) for a in "CZYX"]), data)


def mrc(bench: Bench, dtype: str, shape: tuple[int, ...], is_stack: bool = False) -> None:
    source, data = bench.folder / "a.mrc", noise(dtype, shape)
    with mrcfile.new(source, data) as file:
        if is_stack:
            file.set_image_stack()
        file.voxel_size = (1.06, 2.5, 4)
        file.header.origin = (1, 2, 3)
        file.header.exttyp = b"MRCO"
        file.set_extended_header(np.arange(40, dtype="u1"))
    output = bench.convert(source, "b.mrc")
    report = io.StringIO()
    # mrcfile's own sums overflow in half floats.
    assert dtype == "f2" or mrcfile.validate(output, report), report.getvalue()
    with mrcfile.open(source) as before, mrcfile.open(output) as after:
        renewed = {"dmean", "rms", "nlabl", "label"}
        for field in set(before.header.dtype.names) - renewed:
            assert_array_equal(before.header[field], after.header[field], field)
        assert after.get_labels()[:-1] == before.get_labels() and MARK in after.get_labels()[-1]
        assert after.extended_header.tobytes() == before.extended_header.tobytes()
        assert after.data.dtype == data.dtype
        assert_array_equal(after.data, data)
    assert_array_equal(bench.samples(source), data)


def nifti(bench: Bench, dtype: str, name: str, is_scaled: bool = False) -> None:
    source, data = bench.folder / name, noise("f4" if is_scaled else dtype, (20, 24, 5, 3))
    affine = [[0, -1.5, 0, 7], [0.5, 0, 0, 8], [0, 0, -2, 9], [0, 0, 0, 1]]
    header = nibabel.Nifti1Header(endianness=">" if ">" in dtype else "<")
    image = nibabel.Nifti1Image(data, np.array(affine), header, dtype=dtype)
    image.header.set_xyzt_units("mm", "msec")
    image.header.extensions.append(nibabel.nifti1.Nifti1Extension("comment", b"earlier"))
    nibabel.save(image, source)
    before, after = nibabel.load(source), nibabel.load(bench.convert(source, f"b{name}"))
    assert (before.dataobj.slope != 1) == is_scaled
    assert before.header.binaryblock == after.header.binaryblock
    earlier, ours = (extension.get_content() for extension in after.header.extensions)
    assert earlier == b"earlier" and MARK.encode() in ours
    assert_array_equal(after.get_fdata(), before.get_fdata())
    assert_allclose(bench.samples(source).T, before.get_fdata(), atol=1e-4)


def packed_fits(bench: Bench, dtype: str, shape: tuple[int, ...], **options: Any) -> None:
    source, data = bench.folder / "a.fits.fz", noise(dtype, shape)
    if "f" in dtype:
        data[..., 3, 4], data[..., 5, :] = np.nan, 0
    header = fits.Header({"EXPTIME": 30, "CTYPE1": "RA---TAN", "CRVAL1": 10.5, "ZD": 12})
    science = fits.CompImageHDU(data, header, name="SCI", **options)
    flags = fits.CompImageHDU(noise("i2", shape), name="DQ")
    fits.HDUList([fits.PrimaryHDU(), science, flags]).writeto(source, checksum=True)
    with fits.open(source) as before, fits.open(bench.convert(source, "b.fits")) as after:
        after.verify("exception")
        for name in "SCI", "DQ":
            old, new = before[name], after[name]
            assert not isinstance(new, fits.CompImageHDU) and "ZCMPTYPE" not in new.header
            assert all(new.header[key] == old.header[key] for key in header if key in old.header)
            assert old.data.dtype.newbyteorder("=") == new.data.dtype.newbyteorder("=")
            assert_array_equal(new.data, old.data)


def conversions(bench: Bench) -> None:
    """From ImageJ's TIFF to each format."""
    source, data = bench.folder / "a.tif", noise("u2", (2, 3, 2, 20, 600))
    metadata = {"axes": "TZCYX", "spacing": 2, "unit": "um", "finterval": 0.5}
    tifffile.imwrite(source, data, imagej=True, resolution=(4, 2), metadata=metadata)

    (node,) = ome_nodes(bench.convert(source, "b.zarr"))
    open_ome_zarr(zarr.open_group(bench.folder / "b.zarr", mode="r"))  # It validates.
    assert_array_equal(node.data[0], data.swapaxes(1, 2))
    scales = [level[0]["scale"] for level in node.metadata["coordinateTransformations"]]
    assert scales == [[0.5, 1, 2, 0.5, 0.25], [0.5, 1, 2, 1, 0.5]], json.dumps(node.metadata)

    image = nibabel.load(bench.convert(source, "b.nii.gz"))
    assert_array_equal(image.get_fdata(), data.transpose(4, 3, 1, 0, 2))
    assert_allclose(image.header.get_zooms(), [0.25e-3, 0.5e-3, 2e-3, 0.5, 1], rtol=1e-6)
    assert_allclose(image.affine, np.diag([0.25e-3, 0.5e-3, 2e-3, 1]), rtol=1e-6)
    assert image.header.get_xyzt_units() == ("mm", "sec")

    output = bench.convert(source, "b.mrc")
    assert mrcfile.validate(output, io.StringIO())
    with mrcfile.open(output) as file:
        assert_array_equal(file.data, data.swapaxes(1, 2).reshape(4, 3, 20, 600))
        assert file.voxel_size.item() == (2500, 5000, 20000)


def cases() -> Iterator[Callable[[Bench], None]]:
    for name in "lz4", "zstd", "zlib", "blosclz":
        blosc = numcodecs.Blosc(name, shuffle=numcodecs.Blosc.BITSHUFFLE)
        yield partial(plain_zarr, dtype="u2", zarr_format=2, compressors=blosc)
    for codec in numcodecs.Blosc(shuffle=-1), numcodecs.Zlib(), numcodecs.GZip(), None:
        yield partial(plain_zarr, dtype=">i4", zarr_format=2, compressors=codec)
    yield partial(plain_zarr, dtype=">f4", zarr_format=2, order="F", fill_value=None)
    for dtype in "u1", "i1", "i2", "u4", "i8", "f2", "f4", "f8":
        yield partial(plain_zarr, dtype=dtype)
    for codec in zarr.codecs.BloscCodec(), zarr.codecs.GzipCodec(), zarr.codecs.Crc32cCodec():
        yield partial(plain_zarr, dtype="u2", shards=(8, 32, 32), compressors=codec)
    yield partial(plain_zarr, dtype="i2", serializer=zarr.codecs.BytesCodec(endian="big"))
    yield partial(plain_zarr, dtype="u1", filters=zarr.codecs.TransposeCodec(order=(2, 0, 1)))
    for version in ome_format.FormatV04(), ome_format.FormatV05():
        for is_series in False, True:
            yield partial(ome_zarr, version=version, is_series=is_series)

    for dtype in "i1", "i2", ">i2", "u2", "f2", "f4", ">f4":
        yield partial(mrc, dtype=dtype, shape=SHAPE)
    yield partial(mrc, dtype="f4", shape=SHAPE, is_stack=True)
    yield partial(mrc, dtype="f4", shape=SHAPE[1:])
    yield partial(mrc, dtype="f4", shape=(2, *SHAPE))

    for dtype in "u1", "i1", ">i2", "u2", "i4", "u4", "i8", ">f4", "f8":
        yield partial(nifti, dtype=dtype, name="a.nii")
    for dtype in "u1", "i2", ">i2", "i4":
        yield partial(nifti, dtype=dtype, name="a.nii.gz", is_scaled=True)

    for codec in "RICE_1", "GZIP_1", "GZIP_2", "HCOMPRESS_1", "NOCOMPRESS":
        for dtype in "u1", "u2", "i4":
            yield partial(packed_fits, dtype=dtype, shape=SHAPE[1:], compression_type=codec)
    yield partial(packed_fits, dtype="u1", shape=SHAPE, compression_type="PLIO_1")
    yield partial(packed_fits, dtype="f4", shape=SHAPE, compression_type="GZIP_2", quantize_level=0)
    for dither in -1, 1, 2:
        yield partial(packed_fits, dtype="f4", shape=SHAPE, quantize_method=dither)
    tiled: dict[str, Any] = {"tile_shape": (1, 4, 16, 16), "quantize_method": 1}
    yield partial(packed_fits, dtype="f8", shape=(2, *SHAPE), **tiled)
    yield conversions


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", help="the command to check [default: a release build]")
    parser.add_argument("--only", default="", help="a part of the cases' descriptions")
    args = parser.parse_args()
    program, failed = args.program or build(), 0
    warnings.filterwarnings("ignore", "Consolidated metadata")
    chosen = [case for case in cases() if args.only in repr(case)]
    for case in chosen:
        with tempfile.TemporaryDirectory() as folder:
            try:
                case(Bench(program, Path(folder)))
            except Exception:  # noqa: BLE001  Any failure of a reader is a finding.
                failed += 1
                print(f"{case}:\n{traceback.format_exc(limit=2)}")
    print(f"{len(chosen) - failed} intact, {failed} failed")
    sys.exit(failed > 0)


if __name__ == "__main__":
    main()
