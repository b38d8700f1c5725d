#!/bin/bash
# Pipes each NAME URL pair into Glance, all at once. IMAGES is Glance's collection, and UNPACK a decompressor or empty.
set -euo pipefail

glance() { curl --silent --show-error --fail --header "X-Auth-Token: $TOKEN" --header Expect: --output /dev/null "$@"; }

pipe() {
  local id
  read -r id </proc/sys/kernel/random/uuid
  glance --header 'Content-Type: application/json' "$IMAGES" \
    --data "{\"id\": \"$id\", \"name\": \"$1\", \"disk_format\": \"raw\", \"container_format\": \"bare\"}"
  local upload=(--header 'Content-Type: application/octet-stream' --upload-file - "$IMAGES/$id/file")
  if [[ -n $UNPACK ]]; then
    curl --silent --show-error --fail "$2" | "$UNPACK" -d | glance "${upload[@]}"
  else
    curl --silent --show-error --fail "$2" | glance "${upload[@]}"
  fi
}

pipes=()
while (($#)); do
  pipe "$1" "$2" &
  pipes+=($!)
  shift 2
done
for pid in "${pipes[@]}"; do wait "$pid"; done
