#!/usr/bin/env bash
set -euo pipefail

if [[ ${1:-} == --config ]]; then
  cat <<CONFIG
configVersion: v1
kubernetes:
  - name: redis
    apiVersion: example.org/v1
    kind: Redis
    jqFilter: .spec
    namespace:
      nameSelector:
        matchNames: ["$POD_NAMESPACE"]
CONFIG
  exit
fi

# One run may bring several events. Objects that existed before the start come as one Synchronization.
jq --raw-output '.[]
  | if .type == "Synchronization" then "Added \(.objects[].object)" else "\(.watchEvent) \(.object)" end
' "$BINDING_CONTEXT_PATH" | while read -r event redis; do
  deployment=$(jq --from-file "$SHELL_OPERATOR_HOOKS_DIR/lib/deployment.jq" <<<"$redis")
  if [[ $event == Deleted ]]; then
    kubectl delete --filename=- --ignore-not-found --wait=false <<<"$deployment"
  else
    kubectl apply --filename=- --server-side --force-conflicts --field-manager=redis-operator <<<"$deployment"
  fi
done
