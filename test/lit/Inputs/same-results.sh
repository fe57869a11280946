#!/bin/bash
# Usage: same-results.sh FILE SCRATCH
# Runs each function of FILE as written, regenerated in its own order, and optimized. All must give the same arrays.
set -euo pipefail
file=$1 scratch=$2
type='(index, memref<?x?xi32>, memref<?x?xi32>) -> ()'
{
  cat "$file" "$(dirname "$0")/driver.mlir"
  echo 'func.func @main() {'
  sed -n 's/^func.func @\([a-z_]*\).*/\1/p' "$file" | while read -r name; do
    echo "%$name = func.constant @$name : $type"
    echo "func.call @drive(%$name) : ($type) -> ()"
  done
  echo 'return }'
} >"$scratch.mlir"

kiln opt "$scratch.mlir" --emit=script | sed -n 's/^\(scop [^{]*\).*/\1{ print(0); }/p' >"$scratch.clay"
kiln opt "$scratch.mlir" --script "$scratch.clay" -o "$scratch.regenerated.mlir"
grep -q clay.applied "$scratch.regenerated.mlir"

kiln run "$scratch.mlir" --no-opt >"$scratch.expected"
test -s "$scratch.expected"
kiln run "$scratch.mlir" --no-thresholds --script "$scratch.clay" | diff "$scratch.expected" -
kiln run "$scratch.mlir" --no-thresholds | diff "$scratch.expected" -
