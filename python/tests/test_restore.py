import multiprocessing
import re
import signal
import subprocess
import sys
import threading
from pathlib import Path

import denoise_image
import numpy as np
import pytest
from denoise_image._options import RestoreOptions
from numpy.testing import assert_array_equal

QUICK = {"prior": "tv", "alpha": 8}


def test_the_default_gives_the_numbers_and_the_report_of_the_command(engine, scene, command):
    noisy = scene(48, 56).astype(np.uint8)
    expected, report = command("in.npy", **{"in": noisy})
    result = engine.restore(noisy)
    assert_array_equal(result.array, expected, strict=True)
    assert_array_equal(denoise_image.restore(noisy), expected, strict=True)
    assert result.report.keys() == report.keys()
    for key in ("sigma", "alpha", "mix", "curve", "noise", "axes", "flux_ratio"):
        assert getattr(result, key) == report[key]


def test_arrays_stand_in_for_files(engine, scene, command, tmp_path):
    noisy, psf = scene(40, 44), np.outer([1, 2, 1], [1, 3, 1])
    mask = np.random.default_rng(2).random(noisy.shape) > 0.1
    words = [
        "--psf",
        "psf.npy",
        "--mask",
        "mask.npy",
        "--reference",
        "in.npy",
        "--residual",
        "rest.npy",
        "--alpha",
        "4",
    ]
    expected, report = command("in.npy", *words, psf=psf, mask=mask, **{"in": noisy})
    options = {"psf": psf, "mask": mask, "reference": noisy, "alpha": 4}
    array, found = engine.restore(noisy, residual=True, save_psf=tmp_path / "used.npy", **options)
    assert_array_equal(array, expected, strict=True)
    assert_array_equal(found["residual"], np.load(tmp_path / "rest.npy"), strict=True)
    assert found["psnr"] == report["psnr"]
    np.testing.assert_allclose(np.load(tmp_path / "used.npy"), psf / 20, rtol=1e-6)
    with pytest.raises(ValueError, match="exists; pass force"):
        engine.restore(noisy, save_psf=tmp_path / "used.npy", **options)


@pytest.mark.parametrize("dtype", ["u1", "i2", ">u2", "i4", "i8", "u8", "f2", ">f4", "f8", "g"])
def test_every_real_type_keeps_its_type_and_scale(engine, scene, dtype):
    noisy = scene(24, 28).round()
    expected = engine.restore(noisy, **QUICK).array
    result = engine.restore(noisy.astype(dtype), **QUICK).array
    assert result.dtype == np.dtype(dtype).newbyteorder("=")
    assert abs(result - expected).max() < (0.6 if result.dtype.kind in "iu" else 0.1)


def test_any_layout_gives_the_same_result_and_stays_as_it_was(engine, scene):
    noisy = scene(3, 150, 160).astype(np.float32)
    options = {"axes": "YCX", **QUICK}
    plain = np.ascontiguousarray(noisy.swapaxes(0, 1))
    expected = engine.restore(plain, **options).array
    spaced = np.repeat(plain[::-1], 2, axis=2)[::-1, :, ::2]
    unaligned = np.frombuffer(b"\0" + plain.tobytes(), np.float32, offset=1).reshape(plain.shape)
    for layout in (noisy.swapaxes(0, 1), np.asfortranarray(plain), spaced, unaligned):
        assert_array_equal(engine.restore(layout, **options).array, expected, strict=True)
        assert_array_equal(layout, plain)
    assert_array_equal(engine.restore(noisy[1], **QUICK).array, expected[:, 1])


def test_masked_entries_do_not_reach_their_neighbours(engine, scene):
    noisy = np.ma.masked_array(scene(24, 28))
    noisy[5:9, 5:9] = 1e6
    noisy[5:9, 5:9] = np.ma.masked
    result = engine.restore(noisy, **QUICK).array
    assert_array_equal(result.mask, noisy.mask)
    assert_array_equal(result.filled(np.nan), engine.restore(noisy.filled(np.nan), **QUICK).array)


@pytest.mark.parametrize(
    ("array", "options", "kind", "text"),
    [
        (np.zeros((8, 8), complex), {}, TypeError, "real numbers"),
        (np.zeros(8), {}, ValueError, "fewer than two axes"),
        (np.zeros((0, 8)), {}, ValueError, "no pixels"),
        (np.zeros((8, 8)), {"json": True}, TypeError, "unexpected keyword argument 'json'"),
        (np.zeros((8, 8)), {"prior": "magic"}, ValueError, "'magic' for 'prior'.*tv"),
        (np.zeros((8, 8)), {"read_noise": 2}, ValueError, "not provided: gain$"),
        (np.zeros((8, 8)), {"sigma": -1}, ValueError, "0 or more"),
        (np.zeros((8, 8)), {"axes": "ZYX"}, ValueError, "do not fit"),
        (np.zeros((8, 8)), {"psf": Path("--absent.tif")}, OSError, "cannot read --absent.tif"),
        (np.zeros((8, 8)), {"psf": np.ones(3)}, ValueError, "<psf>"),
    ],
)
def test_faults_are_pythons_exceptions_and_name_keywords(engine, array, options, kind, text):
    with pytest.raises(kind, match=text):
        engine.restore(array, **options)


def test_doubts_are_warnings_at_the_callers_line():
    with pytest.warns(denoise_image.RestorationWarning) as caught:
        denoise_image.restore(np.ones((16, 16)), prior="tv", depth=np.float32)
    assert (caught[0].message.code, caught[0].filename) == ("no-noise", __file__)


def test_each_option_of_the_command_is_a_keyword_unless_it_is_about_files():
    usage = subprocess.check_output([sys.executable, "-m", "denoise_image", "--help"], text=True)
    options = {
        name.replace("-", "_") for name in re.findall(r"(?m)^ {2}[-\w, ]{4}--([a-z-]+)", usage)
    }
    about_files = "output skip_existing json quiet report format quality plane help version"
    of_batches = "files_from shard jobs share_alpha adapter require_gpu"
    assert options - {*about_files.split(), *of_batches.split()} == {
        *RestoreOptions.__annotations__
    }


def test_progress_rises_to_one(engine, scene):
    shares = []
    engine.restore(scene(3, 32, 32), axes="CYX", progress=shares.append, **QUICK)
    assert shares == sorted(shares) and shares[0] < 0.5 and shares[-1] == 1


def test_ctrl_c_and_a_failing_callback_end_the_job_but_not_the_engine(engine, scene):
    movie, shares, interrupted = scene(200, 32, 32), [], threading.Event()

    def interrupt(share):
        shares.append(share)
        if len(shares) == 1:
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
            interrupted.wait(30)

    with pytest.raises(KeyboardInterrupt):
        engine.restore(movie, progress=interrupt, **QUICK)
    interrupted.set()
    with pytest.raises(ZeroDivisionError):
        engine.restore(movie, progress=lambda _: 1 / 0, **QUICK)
    assert max(shares) < 0.1
    assert engine.restore(movie[0], **QUICK).status == "ok"


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_a_forked_process_gets_an_error_and_does_not_hang(engine):
    with multiprocessing.get_context("fork").Pool(1) as pool:
        job = pool.apply_async(denoise_image.restore, [np.zeros((8, 8))])
        with pytest.raises(denoise_image.DeviceError, match="spawn"):
            job.get(30)
