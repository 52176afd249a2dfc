"""How each row's time and peak memory grow with ten times the elements, here and in PyTorch."""

import sys

import sides


def cost(side: sides.Side, name: str) -> tuple[float, float]:
    """The best time, and the peak memory past that of a process that has run nothing."""
    side.ask("nothing")
    idle = side.peak_megabytes()
    seconds = min(float(side.ask(name).split()[0]) for _ in range(6))
    used = side.peak_megabytes() - idle
    side.close()
    return seconds, used


def main() -> None:
    lister = sides.peer("torch", 1, 1)
    print("row\ttime x\tPyTorch's time x\tMB\tMB at ten times")
    for name in lister.ask("list").split("\t"):
        if name.startswith(("call/", "memory/")) or (sys.argv[1:] and not any(w in name for w in sys.argv[1:])):
            continue
        small, large = (cost(sides.ours(1, scale), name) for scale in (1, 10))
        theirs = [cost(sides.peer("torch", 1, scale), name)[0] for scale in (1, 10)]
        print(f"{name}\t{large[0] / small[0]:.1f}\t{theirs[1] / theirs[0]:.1f}\t{small[1]:.0f}\t{large[1]:.0f}", flush=True)


main()
