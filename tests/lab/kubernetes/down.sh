#!/usr/bin/env bash
# Stops the cluster in LAB_DIR. Logs stay until the next start.
set -euo pipefail
# shellcheck source=tests/lab/kubernetes/common.sh
source "$(dirname "$(realpath "$0")")/common.sh"

if [[ -d $LAB_DIR ]]; then
  lock
  stop_all
fi
echo "Kubernetes is down"
