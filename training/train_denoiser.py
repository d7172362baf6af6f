"""Trains one stage of the denoiser. `run` has the stages of the embedded weights."""

import argparse
import time
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file, save_file
from torch import Tensor

from denoiser import Denoiser
from examples import CAPTURE_SIDE, Batch, batches
from muon import Muon
from scenes import Scenes
from sensors import capture

BATCH = 16
WARM_UP_STEPS = 100
REPORT_STEPS = 250
# In σ². Keeps crops that come out almost perfect from ruling the loss.
ERROR_FLOOR = 0.02


def loss_of(model: Denoiser, batch: Batch) -> Tensor:
    """The mean logarithm of the crops' squared errors, as a mean PSNR has it."""
    errors = (model(batch.contrast, batch.traits) - batch.noise).square() * batch.weights
    return (errors.sum((1, 2, 3)) / batch.weights.sum((1, 2, 3)) + ERROR_FLOOR).log().mean()


def save(model: Denoiser, path: Path) -> None:
    save_file({name: values.contiguous() for name, values in model.state_dict().items()}, path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path, help="a folder of clean photographs")
    parser.add_argument("output", type=Path)
    parser.add_argument("--start", type=Path, help="the weights of the stage before")
    parser.add_argument("--colour", type=float, required=True, help="the share of colour examples")
    parser.add_argument("--steps", type=int, required=True)
    parser.add_argument("--rates", type=float, nargs=2, required=True, metavar=("FIRST", "LAST"))
    parser.add_argument("--seed", type=int, required=True)
    args = parser.parse_args()

    torch.manual_seed(args.seed)
    rng, scenes = np.random.default_rng(args.seed), Scenes(sorted(args.photos.glob("*.webp")), 0)
    model = Denoiser()
    if args.start:
        model.load_state_dict(load_file(args.start))
    optimiser = Muon(
        model, lambda name: not any(n in name for n in ("kind", "tuning", "head", "tail"))
    )
    examples = batches(
        rng, lambda: capture(rng, scenes, CAPTURE_SIDE, rng.random() < args.colour), BATCH
    )
    total = 0.0
    for step, rate in enumerate(np.linspace(args.rates[0], args.rates[1], args.steps), 1):
        loss = loss_of(model, next(examples))
        optimiser.step(loss, rate * min(1, step / WARM_UP_STEPS))
        total += loss.item()
        if step % REPORT_STEPS == 0:
            minutes = time.process_time() / 60
            print(
                f"step {step}: loss {total / REPORT_STEPS:.4f}, {minutes:.1f} CPU minutes",
                flush=True,
            )
            total = 0.0
            save(model, args.output)
    save(model, args.output)


if __name__ == "__main__":
    main()
