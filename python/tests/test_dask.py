import os
import signal
from unittest.mock import Mock

import dask.array as da
import denoise_image
import numpy as np
import pytest
import zarr
from denoise_image import _dask
from distributed import Client, LocalCluster

SIGMA = 10


def distance(a, b):
    return np.sqrt(np.mean((a.astype(float) - b) ** 2))


@pytest.mark.parametrize(
    ("shape", "chunks", "options"),
    [
        ((40, 300), (40, 100), {}),
        ((40, 300), (25, 70), {"psf": "gaussian:1", "prior": "tv"}),
        ((56, 24, 24), (7, 24, 24), {"axes": "TYX", "prior": "dct"}),
        ((60, 20, 20), (7, 20, 20), {"axes": "ZYX", "prior": "tv"}),
    ],
)
def test_chunks_give_the_result_of_the_whole(scene, monkeypatch, shape, chunks, options):
    restore_chunk = Mock(wraps=_dask._restore_chunk)
    monkeypatch.setattr(_dask, "_restore_chunk", lambda chunk, **rest: restore_chunk(chunk, **rest))
    noisy = scene(*shape, sigma=SIGMA).astype(np.float32)
    lazy = da.from_array(noisy, chunks)
    restored = denoise_image.restore(lazy, **options)
    assert (restored.chunks, restored.dtype) == (lazy.chunks, lazy.dtype)
    chunked, whole = restored.compute(), denoise_image.restore(noisy, **options)
    assert restore_chunk.call_count >= 2
    assert distance(chunked, whole) < SIGMA / 20 < distance(whole, noisy) / 4


def test_a_sample_is_bounded_and_reaches_all_over_the_image():
    place = da.arange(20_000, chunks=1000)
    image = place[:, None] + place
    sample = _dask._sample(image, "YX", is_seamless=False)
    assert max(sample.shape) <= 2048
    assert (sample[0, 0].compute(), sample[-1, -1].compute()) == pytest.approx((0, 4e4), abs=30)
    volume = da.zeros((900, 2, 900, 4000, 4000), chunks=(100, 1, 100, 1000, 1000))
    assert _dask._sample(volume, "TCZYX", is_seamless=False).size < 2**25


def test_what_cannot_go_in_chunks_is_refused_at_once():
    lazy = da.zeros((64, 64), chunks=32)
    for options in ({"mask": np.ones((64, 64))}, {"border": "periodic"}, {"axes": "ZYX"}):
        with pytest.raises(ValueError):
            denoise_image.restore(lazy, **options)


def test_a_cluster_goes_from_zarr_to_zarr_and_outlives_a_worker(scene, tmp_path):
    noisy = (50 * scene(64, 1500, sigma=SIGMA)).astype(np.uint16)
    zarr.create_array(tmp_path / "in.zarr", data=noisy, chunks=(64, 160))
    marker = tmp_path / "killed"

    def kill_once(chunk, block_id):
        if block_id == (0, 5) and not marker.exists():
            marker.touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return chunk

    cluster = LocalCluster(
        n_workers=2, threads_per_worker=1, dashboard_address=None, host="127.0.0.1"
    )
    with cluster, Client(cluster):
        restored = denoise_image.restore(da.from_zarr(tmp_path / "in.zarr"), prior="tv")
        restored.map_blocks(kill_once, meta=restored._meta).to_zarr(tmp_path / "out.zarr")
    result = zarr.open_array(tmp_path / "out.zarr")[:]
    assert marker.exists() and result.dtype == np.uint16
    assert distance(result, denoise_image.restore(noisy, prior="tv")) < 50 * SIGMA / 20
