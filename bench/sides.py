"""The child processes that the benchmarks time."""

import os
import subprocess
import sys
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


def ours(threads: int, scale: float, jit: bool = True, device: str = "cpu") -> Side:
    command = ["luajit", "-jon" if jit else "-joff", str(HERE / "rows.lua")]
    return Side([*command, str(threads), str(scale), device], threads, False)


def peer(name: str, threads: int, scale: float, device: str = "cpu") -> Side:
    return Side([sys.executable, str(HERE / "rows.py"), name, str(threads), str(scale), device], threads, True)
