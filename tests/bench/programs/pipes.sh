#!/bin/bash
# Pipes each NAME URL pair into Glance, all at once. IMAGES is Glance's collection.
# UNPACK may name a decompressor, or CONVERT_IN a folder in which qemu-img converts the one image first.
set -euo pipefail

glance() { curl --silent --show-error --fail --header "X-Auth-Token: $TOKEN" --header Expect: --output /dev/null "$@"; }

pipe() {
  local id
  read -r id </proc/sys/kernel/random/uuid
  glance --header 'Content-Type: application/json' "$IMAGES" \
    --data "{\"id\": \"$id\", \"name\": \"$1\", \"disk_format\": \"raw\", \"container_format\": \"bare\"}"
  local upload=(--header 'Content-Type: application/octet-stream' "$IMAGES/$id/file" --upload-file)
  if [[ -n ${CONVERT_IN:-} ]]; then
    curl --silent --show-error --fail --output "$CONVERT_IN/qcow2" "$2"
    qemu-img convert -f qcow2 -O raw "$CONVERT_IN/qcow2" "$CONVERT_IN/raw"
    glance "${upload[@]}" "$CONVERT_IN/raw"
  elif [[ -n ${UNPACK:-} ]]; then
    curl --silent --show-error --fail "$2" | "$UNPACK" -d | glance "${upload[@]}" -
  else
    curl --silent --show-error --fail "$2" | glance "${upload[@]}" -
  fi
}

pipes=()
while (($#)); do
  pipe "$1" "$2" &
  pipes+=($!)
  shift 2
done
for pid in "${pipes[@]}"; do wait "$pid"; done
