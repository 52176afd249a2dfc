#!/usr/bin/env bash
# The seconds for an epoch of examples/cnn.lua on single-threaded ranks, which take turns.
set -euo pipefail
checkpoint=$(mktemp)
trap 'rm -f "$checkpoint"' EXIT

for _ in 1 2 3 4 5; do
  for run in '1 64' '1 128' '2 32' '2 64'; do
    OMP_NUM_THREADS=1 mpirun --allow-run-as-root -n "${run% *}" \
      th "$(dirname "$0")/../examples/cnn.lua" -epochs 1 -save "$checkpoint" -batch "${run#* }" |
      sed -n "s/^epoch.* \(.*\) s$/$run \1/p"
  done
done | sort -n -k1,1 -k2,2 -k3,3 | awk 'BEGIN { print "ranks batch seconds" } !seen[$1, $2]++'
