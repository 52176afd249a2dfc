"""Decoding and scaling a JPEG into a batch, here and in Pillow, and on one worker and two."""

import subprocess
import tempfile
import timeit
from pathlib import Path

import numpy as np
from PIL import Image


def photograph(width: int, height: int) -> Image.Image:
    """Noise at several scales, which compresses about as a photograph does."""
    random, total = np.random.default_rng(1), 0
    for grain, weight in (64, 0.55), (16, 0.25), (4, 0.12), (1, 0.08):
        noise = random.integers(0, 256, (height // grain + 1, width // grain + 1, 3), "u1")
        total = total + weight * np.asarray(Image.fromarray(noise).resize((width, height)))
    return Image.fromarray(total.astype("u1"))


def ours(path: str, kind: str, workers: int) -> float:
    return float(subprocess.check_output(["luajit", Path(__file__).with_suffix(".lua"), path, kind, str(workers)]))


def pillow(path: str, kind: str) -> float:
    def load_batch() -> None:
        batch = np.empty((16, 3, 224, 224), "u1" if kind == "byte" else "f4")
        for planes in batch:
            pixels = np.asarray(Image.open(path).resize((224, 224), Image.BILINEAR)).transpose(2, 0, 1)
            planes[:] = pixels if kind == "byte" else pixels / np.float32(255)

    return min(timeit.repeat(load_batch, number=12, repeat=5)) / 16 / 12


if __name__ == "__main__":
    print("picture\ttype\tours ms\tPillow ms\tPillow / ours\tone worker / two")
    for size in (500, 375), (1600, 1200):
        with tempfile.NamedTemporaryFile(suffix=".jpg") as file:
            photograph(*size).save(file.name, quality=90)
            for kind in "byte", "float":
                own, peer = ours(file.name, kind, 0), pillow(file.name, kind)
                gain = ours(file.name, kind, 1) / ours(file.name, kind, 2)
                print(f"{size[0]}x{size[1]}\t{kind}\t{own * 1e3:.2f}\t{peer * 1e3:.2f}\t{peer / own:.2f}\t{gain:.2f}")
