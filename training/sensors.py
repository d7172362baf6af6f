"""Simulated captures: a scene as it should look, and as a sensor and a file deliver it."""

import io
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from PIL import Image
from scipy import fft, ndimage

from bands import OPPONENT, Array
from scenes import Scenes, blurred, field, planes_of, spread

PICTURES = {"photo": 84, "dead_leaves": 7, "text": 3, "lattice": 4, "speckle": 2}
SPECIMENS = {"cells": 28, "filaments": 28, "photo": 26, "lattice": 6, "speckle": 3, "plain": 9}

# Green at a red or blue site (Malvar, He and Cutler, 2004), and red or blue everywhere.
GREEN = np.zeros((5, 5), np.float32)
GREEN[2] = GREEN[:, 2] = np.array([-1, 2, 4, 2, -1]) / 8
TENT = np.outer([1, 2, 1], [1, 2, 1]) / 4


@dataclass
class Capture:
    """`clean` and `noisy` hold one plane, or red, green and blue."""

    clean: Array
    noisy: Array
    # The standard deviation, if the noise is white, even and Gaussian.
    sigma: float | None = None
    # The share of the error that JPEG made.
    compression: float = 0.0
    # A factor on the noise that depends on the place alone.
    places: Array | float = 1.0
    spots: Array | float = 0.0


def in_channels(colours: Array) -> Array:
    return np.tensordot(OPPONENT, colours, 1) if len(colours) == 3 else colours


def normal(rng: Generator, shape: tuple[int, ...]) -> Array:
    return rng.standard_normal(shape, np.float32)


def rounded(values: Array) -> Array:
    return np.rint(255 * np.clip(values, 0, 1)) / 255


def coloured(scene: Array, is_colour: bool) -> Array:
    return scene[:3] if is_colour else scene[:3].mean(0, keepdims=True)


def picture(rng: Generator, scenes: Scenes, side: int, is_colour: bool) -> Array:
    """Of two crops the busier, mostly: a plain one teaches little."""
    crops = [coloured(scenes.crop(rng, side, **PICTURES), is_colour) for _ in range(2)]
    crops.sort(key=lambda crop: abs(np.diff(crop[0])).mean())
    scene = crops[int(rng.random() < 0.8)]
    return blurred(scene, spread(rng, 0.4, 2.5)) if rng.random() < 0.12 else scene


def uneven(rng: Generator, side: int) -> Array:
    """As vignetting leaves, or a mosaic of exposures."""
    smooth = field(rng, side / 4, side)
    return np.exp(rng.uniform(0.2, 0.8) * (np.sign(smooth) if rng.random() < 0.5 else smooth))


def stripes(rng: Generator, side: int) -> Array:
    return spread(rng, 0.1, 0.8) * normal(rng, (side, 1) if rng.random() < 0.6 else (1, side))


def compressed(rng: Generator, capture: Capture, quality: float) -> Capture:
    samples = np.rint(255 * np.clip(capture.noisy, 0, 1)).astype(np.uint8).transpose(1, 2, 0)
    # The file may have been cropped since, which moves its blocks.
    top, left = rng.integers(16, size=2)
    samples = np.pad(samples, ((top, 0), (left, 0), (0, 0)), mode="reflect").squeeze()
    file = io.BytesIO()
    Image.fromarray(samples).save(
        file, "JPEG", quality=int(quality), subsampling=int(rng.integers(3))
    )
    noisy = planes_of(Image.open(file))[: len(capture.noisy), top:, left:]
    added, whole = (in_channels(noisy - other)[0].var() for other in (capture.noisy, capture.clean))
    return Capture(capture.clean, noisy, compression=min(added / (whole + 1e-12), 1))


def white(rng: Generator, scenes: Scenes, side: int, is_colour: bool) -> Capture:
    clean = picture(rng, scenes, side, is_colour)
    sigma = (spread(rng, 12, 55) if rng.random() < 0.7 else spread(rng, 1.5, 80)) / 255
    noise, variant = sigma * normal(rng, clean.shape), rng.random()
    if variant < 0.08:
        return Capture(clean, rounded(clean + noise))
    if variant < 0.11:
        places = uneven(rng, side)
        return Capture(clean, clean + places * noise, places=places)
    if variant < 0.16:
        return Capture(clean, clean + noise + sigma * stripes(rng, side))
    return Capture(clean, clean + noise, sigma=sigma)


def shaped_noise(rng: Generator, shape: tuple[int, ...]) -> Array:
    """Noise of variance 1 after smoothing, enlarging, sharpening or deblurring."""
    down, across = np.meshgrid(fft.fftfreq(shape[-1]), fft.rfftfreq(shape[-1]), indexing="ij")
    stretch = rng.choice([1, spread(rng, 0.4, 2.5)])
    radius = np.hypot(down * stretch, across / stretch)
    passed = np.exp(-((radius / spread(rng, 0.1, 0.6)) ** rng.choice([2, 2, 4])))
    if rng.random() < 0.25:
        gain = passed / (passed**2 + spread(rng, 0.003, 0.3))
    else:
        gain = passed + spread(rng, 0.01, 0.5)
    noise = fft.irfft2(fft.rfft2(normal(rng, shape)) * gain).astype(np.float32)
    return noise / noise.std()


def correlated(rng: Generator, scenes: Scenes, side: int, is_colour: bool) -> Capture:
    clean = blurred(picture(rng, scenes, side, is_colour), rng.uniform(0, 1))
    noise = shaped_noise(rng, clean.shape)
    if is_colour and rng.random() < 0.6:
        noise[1:] = spread(rng, 0.2, 1.2) * shaped_noise(rng, noise[1:].shape)
        noise = np.tensordot(OPPONENT.T, noise, 1)
    return Capture(clean, clean + spread(rng, 2, 30) / 255 * noise)


def jpeg(rng: Generator, scenes: Scenes, side: int, is_colour: bool) -> Capture:
    clean = np.clip(picture(rng, scenes, side, is_colour), 0, 1)
    if rng.random() < 0.45:
        return compressed(rng, Capture(clean, clean), spread(rng, 8, 70))
    noisy = clean + spread(rng, 3, 35) / 255 * normal(rng, clean.shape)
    return compressed(rng, Capture(clean, noisy), rng.uniform(50, 96))


def demosaiced(raw: Array, sites: Array) -> Array:
    """`raw` is (frame, row, column), and `sites` says where each colour was measured."""
    green = np.where(sites[1], raw, ndimage.correlate(raw, GREEN[None], mode="mirror"))
    red, blue = (
        green + ndimage.correlate((raw - green) * site, TENT[None], mode="mirror")
        for site in sites[::2]
    )
    return np.stack([red, green, blue], 1)


def camera(rng: Generator, scenes: Scenes, side: int, is_colour: bool) -> Capture:
    """Photons on a colour mosaic, and all that a camera then does to make a picture of them."""
    zoom = spread(rng, 1, 3.5)
    scene = np.clip(picture(rng, scenes, int(side / zoom), True), 0, 1)
    enlarged = [Image.fromarray(p).resize((side, side), Image.Resampling.BICUBIC) for p in scene]
    light = np.array(enlarged).clip(0, 1) ** 2.2 * spread(rng, 0.25, 1.3) + spread(rng, 3e-4, 1e-2)
    balance = np.diag([rng.uniform(1.3, 2.4), 1, rng.uniform(1.3, 2.4)])
    vivid = rng.uniform(0.1, 0.9)
    to_picture = ((np.eye(3) * (1 + vivid) - vivid * np.array([0.25, 0.6, 0.15])) @ balance).astype(
        "f4"
    )
    layout = np.tile([[0, 1], [1, 2]], (side // 2, side // 2))
    sites = np.roll(layout, rng.integers(2, size=2), (0, 1)) == np.arange(3)[:, None, None]
    raw = (np.tensordot(np.linalg.inv(to_picture), light, 1) * sites).sum(0, dtype=np.float32)
    photon = spread(rng, 1e-4, 1e-2)
    noise = np.sqrt(photon * raw + (spread(rng, 0.7, 4) * photon) ** 2) * normal(rng, raw.shape)

    # The first frame is the clean one.
    frames = np.einsum("ab,fbyx->fayx", to_picture, demosaiced(np.stack([raw, raw + noise]), sites))
    toe = spread(rng, 0.003, 0.03)
    curved = (np.clip(frames, 0, 1) + toe) ** (1 / 2.4) - toe ** (1 / 2.4)
    curved /= (1 + toe) ** (1 / 2.4) - toe ** (1 / 2.4)
    curved += rng.uniform(0, 0.8) * (curved**2 * (3 - 2 * curved) - curved)
    channels = np.einsum("ab,fbyx->fayx", OPPONENT, curved)
    if rng.random() < 0.8:
        # Cameras and raw converters smooth their finest detail, and then sharpen what is left.
        channels += (1 - spread(rng, 0.01, 0.3)) * (
            blurred(channels, rng.uniform(0.5, 1.3)) - channels
        )
    luma, chroma = channels[:, 0], channels[:, 1:]
    chroma += (1 - spread(rng, 0.01, 0.4)) * (blurred(chroma, spread(rng, 0.5, 4)) - chroma)
    if rng.random() < 0.5:
        # The camera's own filter weakens faint detail. Averaged frames show its mean effect.
        detail = luma - blurred(luma, spread(rng, 0.7, 3))
        variance = (detail[1] - detail[0]).var() + 1e-12
        energy = detail**2 + variance * np.array([1, 0], np.float32)[:, None, None]
        luma -= rng.uniform(0.3, 0.95) * detail / (1 + energy / (spread(rng, 3, 30) * variance))
    luma += rng.uniform(0, 1.3) ** 2 * (luma - blurred(luma, rng.uniform(0.6, 1.5)))
    clean, noisy = np.clip(np.einsum("ba,fbyx->fayx", OPPONENT, channels), 0, 1)
    capture = Capture(coloured(clean, is_colour), rounded(coloured(noisy, is_colour)))
    return compressed(rng, capture, 100 - spread(rng, 1, 16)) if rng.random() < 0.65 else capture


def counted(rng: Generator, photons: Array) -> Array:
    """What a scientific detector reads for this mean number of photons."""
    counts = rng.poisson(photons).astype(np.float32)
    read = spread(rng, 0.3, 4) * normal(rng, counts.shape)
    match rng.choice(["ccd", "counter", "multiplier", "scmos"], p=[0.35, 0.1, 0.35, 0.2]):
        case "counter":
            return counts
        case "multiplier":
            steps = rng.choice([1, spread(rng, 1, 6)])
            return (rng.gamma(steps * counts + 1e-9) / steps + 0.12 * read).astype(np.float32)
        case "scmos":
            read *= np.exp(rng.uniform(0.2, 0.6) * normal(rng, counts.shape))
    if rng.random() < 0.15:
        read += read.std() * stripes(rng, counts.shape[-1])
    return counts + read


def microscope(rng: Generator, scenes: Scenes, side: int, is_colour: bool) -> Capture:
    light = np.maximum(coloured(scenes.crop(rng, side, **SPECIMENS), is_colour), 0)
    peak = spread(rng, 2, 400)
    clean = (peak * (light ** rng.uniform(1, 2) + spread(rng, 0.002, 0.3))).astype(np.float32)
    noise, variant = counted(rng, clean) - clean, rng.random()
    if variant < 0.2:
        # A scanner's amplifier smears each line.
        smear = spread(rng, 0.35, 1.2)
        noise = blurred(noise, (0, smear) if rng.random() < 0.5 else (smear, 0))
    elif variant < 0.4:
        # The frame was resampled, or comes from a colour mosaic.
        noise += rng.uniform(0.5, 1) * (blurred(noise, spread(rng, 0.4, 1.3)) - noise)
    if rng.random() < 0.5:
        return Capture(clean, clean + noise)
    # Eight bits, with black cut off. An average of such frames keeps what that adds.
    black, span = rng.uniform(0, 0.9) * clean.min(), peak * spread(rng, 1, 5) + 4
    return Capture(np.minimum((clean - black) / span, 1), rounded((clean + noise - black) / span))


def telescope(rng: Generator, scenes: Scenes, side: int, is_colour: bool) -> Capture:
    """Stars, or single molecules. The faintest are about as high as the sky's noise."""
    scene, sky = scenes.crop(rng, side, stars=1), spread(rng, 2, 3000)
    scale = np.sqrt(sky + 4) * spread(rng, 100, 1000)
    clean = (sky + scale * np.maximum(coloured(scene, is_colour), 0)).astype(np.float32)
    noise = counted(rng, clean) - clean
    if rng.random() < 0.15:
        noise = blurred(noise, rng.uniform(0.4, 0.9))
    return Capture(clean, clean + noise, spots=scene[3])


# How often each sensor is drawn for grey, and for colour.
SENSORS = {
    white: (48, 42),
    correlated: (4, 5),
    jpeg: (4, 8),
    camera: (5, 41),
    microscope: (29, 3),
    telescope: (10, 1),
}


def capture(rng: Generator, scenes: Scenes, side: int, is_colour: bool) -> Capture:
    odds = np.array([shares[is_colour] for shares in SENSORS.values()])
    sensor = list(SENSORS)[rng.choice(len(odds), p=odds / odds.sum())]
    return sensor(rng, scenes, side, is_colour)
