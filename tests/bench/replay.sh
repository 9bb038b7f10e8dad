#!/usr/bin/env bash
# Replays a trace over real UDP, and fails unless the mirror is right on every tick.
#   replay.sh TANDEM-BENCH [NAME.csv.xz]     With no file, it makes up a small trace.
set -euo pipefail
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT

if [[ $# == 2 ]]; then
  xz --decompress --stdout "$2" >"$folder/trace.csv"
  cp "${2%.csv.xz}.json" "$folder/trace.json"
else
  echo '{"tick_rate": 30, "properties": [{"name": "x", "type": "float", "precision": 0.01},
    {"name": "angle", "type": "int", "wrap": 256}, {"name": "score", "type": "int"}]}' >"$folder/trace.json"
  # Entities come, go and come back, and nothing lives on tick 100.
  LC_ALL=C awk 'BEGIN {
    print "tick,id,x,angle,score"
    for (tick = 0; tick < 200; tick++)
      for (id = 0; id < 40; id++)
        if (tick != 100 && (tick + 3 * id) % 70 < 60)
          printf "%d,%d,%.2f,%d,%d\n", tick, id, 50 * sin(tick / 30 + id), tick * id % 256, int(tick / (id + 1))
  }' >"$folder/trace.csv"
fi
"$1" trace "$folder/trace.csv" --udp
