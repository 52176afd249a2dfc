"""One epoch over a folder of JPEGs: the loader against PyTorch's DataLoader with Pillow.

Usage: loader.py [PICTURES [WORKERS...]]
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import torch
from loading import photograph
from PIL import Image
from torch.utils.data import DataLoader, Dataset

CLASSES = 10


def fill(folder: Path, count: int) -> None:
    """The pictures of a class are links to one file, which the page cache would hold anyway."""
    for label in range(CLASSES):
        (folder / str(label)).mkdir()
        first = folder / str(label) / "0.jpg"
        photograph(500, 375).save(first, quality=90)
        for number in range(1, count // CLASSES):
            os.link(first, first.with_stem(str(number)))


class Pictures(Dataset):
    def __init__(self, folder: Path) -> None:
        self.files = sorted(folder.glob("*/*.jpg"))

    def __len__(self) -> int:
        return len(self.files)

    def __getitem__(self, index: int) -> tuple[torch.Tensor, int]:
        picture = Image.open(self.files[index]).convert("RGB").resize((224, 224), Image.BILINEAR)
        planes = torch.from_numpy(np.array(picture)).permute(2, 0, 1).contiguous()
        return planes.float().div_(255), int(self.files[index].parent.name)


def peer(folder: Path, workers: int) -> float:
    pictures = Pictures(folder)
    start = time.perf_counter()
    count = sum(len(batch) for batch, _ in DataLoader(pictures, batch_size=32, shuffle=True, num_workers=workers))
    return count / (time.perf_counter() - start)


def ours(folder: Path, workers: int) -> list[float]:
    output = subprocess.check_output(["luajit", Path(__file__).with_suffix(".lua"), folder, str(workers)])
    return [float(word) for word in output.split()]


if __name__ == "__main__":
    torch.set_num_threads(1)
    size, *counts = [int(word) for word in sys.argv[1:]] or [10000]
    print("workers\tours /s\tPyTorch /s\tours / PyTorch\tour peak MB")
    with tempfile.TemporaryDirectory() as name:
        fill(Path(name), size)
        for workers in counts or [0, 2]:
            (rate, peak), other = ours(Path(name), workers), peer(Path(name), workers)
            print(f"{workers}\t{rate:.0f}\t{other:.0f}\t{rate / other:.2f}\t{peak:.0f}")
