"""Runs one peer's TV deblurring from file to file, with a periodic border, in single precision.

With --until it prints the iterations that reach that objective value, or 0 if it ran out of time.
"""

import argparse
import time
from collections.abc import Callable
from importlib import import_module
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

Pixels = NDArray[np.float32]
# Is given each iterate, if anyone is watching.
Watcher = Callable[[Any], None] | None

PEAK = 65535
BOX_SIDE = 15
PSF = np.full((BOX_SIDE, BOX_SIDE), 1 / BOX_SIDE**2, np.float32)


def read(file: object) -> Pixels:
    return np.asarray(Image.open(str(file)), np.float32) / np.float32(PEAK)


def transfer(shape: tuple[int, ...]) -> NDArray[np.complex128]:
    padded = np.zeros(shape)
    padded[:BOX_SIDE, :BOX_SIDE] = PSF
    return np.fft.rfft2(np.roll(padded, -(BOX_SIDE // 2), axis=(0, 1)))


def objective(image: Any, blurred: Any, alpha: float) -> float:
    x = np.asarray(image, float).reshape(blurred.shape)
    residual = np.fft.irfft2(np.fft.rfft2(x) * transfer(x.shape), x.shape) - blurred
    variation = np.hypot(np.roll(x, -1, 0) - x, np.roll(x, -1, 1) - x)
    return float(np.sum(residual**2) / 2 + alpha * np.sum(variation))


def scico(y: Pixels, alpha: float, iterations: int, watch: Watcher) -> Any:
    """ADMM with an exact x-step, at the best of a sweep of ρ."""
    names = ("functional", "linop", "loss", "numpy", "optimize.admm")
    functional, linop, loss, snp, admm = (import_module(f"scico.{name}") for name in names)
    blur = linop.CircularConvolve(snp.array(PSF), y.shape, h_center=(BOX_SIDE // 2,) * 2)
    solver = admm.ADMM(
        f=loss.SquaredL2Loss(y=snp.array(y), A=blur),
        g_list=[alpha * functional.L21Norm()],
        C_list=[linop.FiniteDifference(y.shape, circular=True)],
        rho_list=[16 * alpha],
        alpha=1.8,
        x0=snp.array(y),
        maxiter=iterations,
        subproblem_solver=admm.CircularConvolveSolver(),
    )
    return solver.solve(callback=watch and (lambda state: watch(state.x)))


def pyproximal(y: Pixels, alpha: float, iterations: int, watch: Watcher) -> Any:
    """The primal-dual method, with the data term's prox solved by FFT."""
    prox, pylops, fft = (import_module(name) for name in ("pyproximal", "pylops", "scipy.fft"))
    spectrum = transfer(y.shape).astype(np.complex64)
    matched, power = np.conj(spectrum) * fft.rfft2(y), np.abs(spectrum) ** 2

    def data_prox(x: Pixels, step: float) -> Any:
        target = fft.rfft2(x.reshape(y.shape), workers=-1) + step * matched
        return fft.irfft2(target / (1 + step * power), y.shape, workers=-1).ravel()

    data = prox.Box()
    data.prox = data_prox
    gradient = pylops.Gradient(y.shape, kind="forward", dtype="float32")
    step = np.float32(0.015 / alpha)
    solver = import_module("pyproximal.optimization.primaldual").PrimalDual
    penalty = prox.L21(2, sigma=alpha)
    return solver(
        data, penalty, gradient, y.ravel(), step, 0.124 / step, niter=iterations, callback=watch
    )


def deepinv(y: Pixels, alpha: float, iterations: int, watch: Watcher) -> Any:
    """ADMM, whose TV prox is a warm-started inner loop."""
    dinv, torch = import_module("deepinv"), import_module("torch")
    physics = dinv.physics.BlurFFT((1, *y.shape), filter=torch.tensor(PSF)[None, None])
    model = dinv.optim.optim_builder(
        iteration="ADMM",
        prior=dinv.optim.prior.TVPrior(n_it_max=5),
        data_fidelity=dinv.optim.L2(),
        params_algo={"stepsize": 0.03 / alpha, "lambda": alpha, "beta": 1.0},
        max_iter=iterations,
        custom_metrics=watch and {"watch": lambda _, _old, x: watch(x) or 0.0},
    )
    with torch.no_grad():
        result = model(torch.tensor(y)[None, None], physics, compute_metrics=watch is not None)
    return result[0]


PEERS = {"scico": scico, "pyproximal": pyproximal, "deepinv": deepinv}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peer", choices=PEERS)
    parser.add_argument("input")
    parser.add_argument("output")
    parser.add_argument("--alpha", type=float, required=True, help="for samples in [0, 1]")
    parser.add_argument("--iterations", type=int, default=10_000)
    parser.add_argument("--until", type=float)
    parser.add_argument("--patience", type=float, default=60, help="seconds of solving")
    args = parser.parse_args()
    blurred = read(args.input)
    done, deadline = 0, time.perf_counter() + args.patience

    def watch(x: Any) -> None:
        nonlocal done, deadline
        done += 1
        start = time.perf_counter()
        is_reached = objective(x, blurred, args.alpha) <= args.until
        deadline += time.perf_counter() - start
        if is_reached or time.perf_counter() > deadline:
            print(done if is_reached else 0)
            raise SystemExit

    result = PEERS[args.peer](blurred, args.alpha, args.iterations, args.until and watch)
    levels = np.round(np.clip(np.asarray(result).reshape(blurred.shape), 0, 1) * PEAK)
    Image.fromarray(levels.astype(np.uint16)).save(args.output, compress_level=1)


if __name__ == "__main__":
    main()
