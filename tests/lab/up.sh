#!/usr/bin/env bash
# Starts the named parts of the lab (default: all) unless they are running, and writes .lab/env.
set -euo pipefail
# shellcheck source=tests/lab/parts.sh
source "$(dirname "$(realpath "$0")")/parts.sh"

(($#)) || set -- "${PARTS[@]}"
for part in "$@"; do
  LAB_DIR=$STATE/$part "$ROOT/tests/lab/$part/up.sh"
done

mkdir -p "$ROOT/.lab/backend" "$ROOT/.lab/pulumi"
{
  # Nothing of the caller's own clouds may reach a program that runs on the lab.
  # shellcheck disable=SC2016,SC2028
  echo 'unset $(env | sed -nE "s/^((OS|PULUMI|KUBE)_[A-Za-z0-9_]*)=.*/\1/p")'
  # shellcheck disable=SC2016
  printf 'export PATH=%q:%q:"$PATH"\n' "$ROOT/bin" "$ROOT/.lab/bin"
  printf 'export %s=%q\n' \
    KUBECONFIG /dev/null \
    PULUMI_HOME "$ROOT/.lab/pulumi" \
    PULUMI_BACKEND_URL "file://$ROOT/.lab/backend" \
    PULUMI_CONFIG_PASSPHRASE lab-passphrase \
    PULUMI_SKIP_UPDATE_CHECK true \
    PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION true
  for part in "${PARTS[@]}"; do
    if [[ -f $STATE/$part/env ]]; then cat "$STATE/$part/env"; fi
  done
} >"$ROOT/.lab/env"
echo "To use the lab: . .lab/env"
