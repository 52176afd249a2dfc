"""The time and resident memory of a process that only loads torch, here and in PyTorch."""

import subprocess
import sys
import time

COMMANDS = {
    "Relight": ["luajit", "-e", "require 'torch' io.write(io.open('/proc/self/status'):read('*a'))"],
    "PyTorch": [sys.executable, "-c", "import os, torch; print(open('/proc/self/status').read(), flush=True); os._exit(0)"],
}


def measure(command: list[str]) -> tuple[float, float]:
    start = time.perf_counter()
    status = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    return (time.perf_counter() - start) * 1e3, int(status.split("VmRSS:")[1].split()[0]) / 1024


best = {name: min(measure(command) for _ in range(7)) for name, command in COMMANDS.items()}
print("side\tms\tMB")
for name, (milliseconds, megabytes) in best.items():
    print(f"{name}\t{milliseconds:.1f}\t{megabytes:.1f}")
print("share", *(f"{own / theirs:.1%}" for own, theirs in zip(*best.values())), sep="\t")
