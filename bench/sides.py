"""The child processes that the benchmarks time."""

import os
import subprocess
import sys
import time
from pathlib import Path

HERE = Path(__file__).resolve().parent


class Side:
    """A child process that answers a row's name with its time and checksum."""

    def __init__(self, command: list[str], threads: int, peer: bool) -> None:
        # A machine may pin an old OpenBLAS to slower kernels; the peers bring their own, and run unpinned.
        inherited = {k: v for k, v in os.environ.items() if not (peer and k.startswith("OPENBLAS_"))}
        limits = {f"{name}_NUM_THREADS": str(threads) for name in ("OMP", "MKL", "OPENBLAS")}
        pipe = subprocess.PIPE
        self.child = subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True, env=inherited | limits)

    def ask(self, line: str) -> str:
        print(line, file=self.child.stdin, flush=True)
        return self.child.stdout.readline().strip() or "error the process died"

    def peak_megabytes(self) -> float:
        status = Path(f"/proc/{self.child.pid}/status").read_text()
        return int(status.split("VmHWM:")[1].split()[0]) / 1024

    def close(self) -> None:
        self.child.communicate()


def settings(threads: int, scale: float, device: str, rows: Path | None) -> list[str]:
    return [str(threads), str(scale), device, *([str(rows)] if rows else [])]


def ours(threads: int, scale: float, jit: bool = True, device: str = "cpu", rows: Path | None = None) -> Side:
    command = ["luajit", "-jon" if jit else "-joff", str(HERE / "rows.lua")]
    return Side([*command, *settings(threads, scale, device, rows)], threads, False)


def peer(name: str, threads: int, scale: float, device: str = "cpu", rows: Path | None = None) -> Side:
    return Side([sys.executable, str(HERE / "rows.py"), name, *settings(threads, scale, device, rows)], threads, True)


def measure(sides: list[Side], name: str, threads: int, rounds: int = 5) -> list[tuple[float, float] | str]:
    """Each side's best time and its checksum, or its error."""
    answers: list[list[str]] = [[] for _ in sides]
    for _ in range(rounds):
        for side, said in zip(sides, answers):
            said.append(side.ask(name))
            time.sleep(0.12 if threads > 1 else 0)  # lets this side's spinning threads go to sleep
    return [
        next((line for line in said if line.startswith("error")), None)
        or min((float(line.split()[0]), float(line.split()[1])) for line in said)
        for said in answers
    ]
