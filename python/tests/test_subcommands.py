import denoise_image
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal


def test_solve_meets_the_closed_form_and_the_command(engine, command):
    random = np.random.default_rng(1)
    matrix, data = random.normal(size=(30, 12)), random.normal(size=(2, 30))
    result = engine.solve(data, matrix=np.asfortranarray(matrix), prior="tikhonov", alpha=0.5)
    words = ["solve", "y.npy", "--matrix", "a.npy", "--prior", "tikhonov", "--alpha", "0.5"]
    expected, report = command(*words, y=data, a=matrix)
    assert_array_equal(result.array, expected, strict=True)
    assert result.residual == report["residual"]
    exact = np.linalg.solve(matrix.T @ matrix + 0.5 * np.eye(12), matrix.T @ data.T).T
    assert_allclose(result.array, exact, atol=1e-9)


def test_a_list_of_integers_is_a_signal():
    assert_allclose(denoise_image.solve([0, 0, 4, 4], prior="tv", alpha=1), [0.5, 0.5, 3.5, 3.5])


def test_an_operator_that_was_learned_from_arrays_is_inverted(tmp_path):
    random, model = np.random.default_rng(2), tmp_path / "operator.model"
    matrix, clean = random.normal(size=(20, 8)), random.normal(size=(8, 8))
    pairs = {"clean": clean, "observed": clean @ matrix.T}
    assert denoise_image.learn("operator", output=model, **pairs)["samples"] == 8
    truth = random.normal(size=8)
    assert_allclose(denoise_image.solve(matrix @ truth, model=model, pairs=8), truth, atol=1e-3)
    with pytest.raises(ValueError, match="exists; pass force"):
        denoise_image.learn("operator", output=model, **pairs)


def test_a_subspace_is_learned_from_noisy_rows(tmp_path):
    random = np.random.default_rng(3)
    rows = random.normal(size=(200, 3)) @ random.normal(size=(3, 40))
    noisy = rows + random.normal(0, 0.1, rows.shape)
    assert denoise_image.learn("subspace", noisy, output=tmp_path / "a.model")["rank"] == 3


def test_the_psf_of_stars_has_their_width():
    random, (y, x) = np.random.default_rng(4), np.indices((128, 128))
    places = np.mgrid[16:128:24, 16:128:24].reshape(2, -1).T + random.random((25, 2))
    stars = sum(np.exp(-((y - a) ** 2 + (x - b) ** 2) / (2 * 1.6**2)) for a, b in places)
    psf = denoise_image.find_psf(random.poisson(100 + 3000 * stars).astype(np.uint16))
    assert psf.max() == pytest.approx(1 / (2 * np.pi * 1.6**2), rel=0.1)
