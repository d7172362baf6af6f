"""Trains the noise estimator."""

import argparse
import time
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator
from safetensors.torch import save_file
from scipy import ndimage
from torch import Tensor

import sensors
from bands import BANDS, SIDE, Array, by_band, cells, coefficients
from estimator import Estimator
from examples import sigma_by_brightness, tails
from features import FLOOR, features
from muon import Muon
from scenes import Scenes, blurred, field, spread
from sensors import Capture, in_channels, normal, picture, rounded

CAPTURE_SIDE = 160
CELLS_ACROSS = CAPTURE_SIDE // SIDE
CELLS_IN_BATCH = 2400
RATE = 0.012
HOT_SHARE = 0.04
# No estimate needs to be closer than this, in the logarithm.
LEAST_ERROR = 0.03


def faint(rng: Generator, scenes: Scenes, side: int, is_colour: bool) -> Capture:
    """Structure with little noise or none, which must not pass for noise."""
    scene = scenes.crop(rng, side, photo=60, lattice=12, speckle=14, text=8, dead_leaves=6)
    clean = sensors.coloured(scene, is_colour)
    if rng.random() < 0.5:
        clean += spread(rng, 0.3, 3) * (clean - blurred(clean, rng.uniform(0.5, 1)))
    sigma = spread(rng, 1, 9) if rng.random() < 0.7 else 0.1
    return Capture(clean, np.rint(255 * clean + sigma * normal(rng, clean.shape)) / 255)


def out_of_focus(rng: Generator, scenes: Scenes, side: int, is_colour: bool) -> Capture:
    """A blurred texture must not pass for correlated noise."""
    sharp = picture(rng, scenes, side, is_colour)
    match rng.choice(["soft", "smeared", "shaken"]):
        case "soft":
            clean = blurred(sharp, spread(rng, 0.7, 4))
        case "smeared":
            sides = rng.permutation([rng.integers(3, 16), rng.integers(1, 9)])
            clean = ndimage.uniform_filter(sharp, [1, *sides])
        case _:
            path = np.cumsum(rng.normal(0, spread(rng, 0.4, 3), (rng.integers(5, 25), 2)), 0)
            clean = np.mean([np.roll(sharp, shift, (1, 2)) for shift in path.astype(int)], 0)
    return Capture(clean, rounded(clean + spread(rng, 0.3, 8) / 255 * normal(rng, clean.shape)))


def patchwork(rng: Generator, scenes: Scenes, side: int, is_colour: bool) -> Capture:
    clean, places = picture(rng, scenes, side, is_colour), sensors.uneven(rng, side)
    noise = spread(rng, 2, 25) / 255 * normal(rng, clean.shape)
    return Capture(clean, clean + places * noise, places=places)


def shapes(rng: Generator, scenes: Scenes, side: int, is_colour: bool) -> Capture:
    """Wide plain areas and a few small things, under noise that is correlated or of photons."""
    levels = rng.random((3 if is_colour else 1, 9), np.float32) ** 2
    clean = levels[:, np.clip(4 + rng.uniform(0, 2) * field(rng, 20, side), 0, 8).astype(int)]
    clean += rng.choice([0, 1]) * (field(rng, spread(rng, 1.5, 5), side) > rng.uniform(2, 3))
    if rng.random() < 0.5:
        noise = sensors.shaped_noise(rng, clean.shape)
    else:
        noise = np.sqrt(2 * clean + spread(rng, 0.01, 1)) * normal(rng, clean.shape)
    return Capture(clean, clean + spread(rng, 0.005, 0.1) * noise)


def with_hot_pixels(rng: Generator, noisy: Array, noise: Array) -> Array:
    """They are no part of the noise."""
    is_hot = rng.random(noisy.shape) < spread(rng, 2e-4, 4e-3)
    return noisy + is_hot * np.float32(spread(rng, 15, 2e4) * noise.std())


SENSORS = {
    sensors.capture: 0.54,
    sensors.microscope: 0.04,
    faint: 0.22,
    out_of_focus: 0.11,
    patchwork: 0.04,
    shapes: 0.05,
}


def example(rng: Generator, scenes: Scenes) -> Array:
    """(channel, cell): the features, and then the answers."""
    sensor = list(SENSORS)[rng.choice(len(SENSORS), p=list(SENSORS.values()))]
    capture = sensor(rng, scenes, CAPTURE_SIDE, rng.random() < 0.4)
    noisy, noise = (
        in_channels(p).astype(np.float32) for p in (capture.noisy, capture.noisy - capture.clean)
    )
    seen, references = features(
        with_hot_pixels(rng, noisy, noise) if rng.random() < HOT_SHARE else noisy
    )
    energies = by_band(coefficients(cells(noise)) ** 2) / references[:, None, None]
    even = (noise[:1] / capture.places).astype(np.float32)
    heaviness = tails(even / sigma_by_brightness(even, noisy[0]))
    traits = np.broadcast_to([heaviness, capture.compression], (*seen.shape[:2], 2))
    answers = np.clip(np.log(energies + FLOOR), -12, 12)
    # One chroma channel teaches as much as two.
    channels = [0, int(rng.integers(1, 3))][: len(noisy)]
    return np.concatenate([seen, answers, traits], -1, dtype=np.float16)[channels]


def batch(rng: Generator, examples: Array) -> Tensor:
    """Mostly whole captures, and sometimes small parts, as small images are."""
    across = rng.choice([3, 6, CELLS_ACROSS], p=[0.1, 0.25, 0.65])
    chosen = examples[rng.integers(len(examples), size=CELLS_IN_BATCH // across**2)]
    top, left = rng.integers(CELLS_ACROSS - across + 1, size=2)
    grid = chosen.reshape(len(chosen), CELLS_ACROSS, CELLS_ACROSS, -1)
    return torch.tensor(grid[:, top : top + across, left : left + across]).flatten(1, 2).float()


def loss_of(model: Estimator, examples: Tensor) -> Tensor:
    """Errors are taken to follow Laplace's distribution, whose width the model also predicts."""
    seen, energies, traits = examples.tensor_split([-BANDS - 2, -2], -1)
    guesses, errors, guessed_traits = model(seen)
    widths = errors.exp() + LEAST_ERROR
    of_cells = ((guesses - energies).abs() / widths + widths.log()).mean()
    # The product pools the cells, so an error that they share counts more.
    pooled = ((guesses - energies) / widths.detach()).mean(1).abs().mean()
    return of_cells + pooled + (guessed_traits - traits).square().mean()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path, help="a folder of clean photographs")
    parser.add_argument("output", type=Path)
    parser.add_argument("--captures", type=int, default=36000)
    parser.add_argument("--steps", type=int, default=14000)
    args = parser.parse_args()

    torch.manual_seed(0)
    rng, scenes = np.random.default_rng(0), Scenes(sorted(args.photos.glob("*.webp")), 0)
    examples = np.concatenate([example(rng, scenes) for _ in range(args.captures)])
    model = Estimator()
    optimiser = Muon(model, lambda name: not any(n in name for n in ("scores", "tail")))
    total = 0.0
    for step, rate in enumerate(np.linspace(RATE, 0, args.steps), 1):
        loss = loss_of(model, batch(rng, examples))
        optimiser.step(loss, rate * min(1, step / 100))
        total += loss.item()
        if step % 500 == 0:
            minutes = time.process_time() / 60
            print(f"step {step}: loss {total / 500:.4f}, {minutes:.1f} CPU minutes", flush=True)
            total = 0.0
    save_file(model.state_dict(), args.output)


if __name__ == "__main__":
    main()
