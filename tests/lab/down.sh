#!/usr/bin/env bash
# Stops every part of the lab.
set -euo pipefail
# shellcheck source=tests/lab/parts.sh
source "$(dirname "$(realpath "$0")")/parts.sh"

for part in "${PARTS[@]}"; do
  LAB_DIR=$STATE/$part "$ROOT/tests/lab/$part/down.sh"
done
# The next start is an empty cloud, which these stacks would not describe.
rm -rf "$ROOT/.lab/env" "$ROOT/.lab/backend"
