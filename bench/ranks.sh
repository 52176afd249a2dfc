#!/usr/bin/env bash
# The seconds for an epoch of examples/cnn.lua on one single-threaded rank and on two, in turns.
# The arguments go to the example.
set -euo pipefail
checkpoint=$(mktemp)
trap 'rm -f "$checkpoint"' EXIT

for _ in 1 2 3; do
  for ranks in 1 2; do
    OMP_NUM_THREADS=1 mpirun --allow-run-as-root -n "$ranks" \
      th "$(dirname "$0")/../examples/cnn.lua" -epochs 1 -save "$checkpoint" "$@" |
      sed -n "s/^epoch.* \(.*\) s$/$ranks \1/p"
  done
done | awk '!best[$1] || $2 < best[$1] { best[$1] = $2 }
  END { printf "one rank %.1f s, two %.1f s: %.2f times as fast\n", best[1], best[2], best[1] / best[2] }'
