#!/bin/sh
# sshd's AuthorizedKeysCommand: find-key.sh KEYS_FILE ACCOUNT FINGERPRINT TYPE KEY
# The list has only fingerprints, so this prints the offered key with its options. An authority's line is whole.
while read -r account fingerprint line; do
  if [ "$account" != "$2" ]; then
    continue
  elif [ "$fingerprint" = authority ]; then
    printf '%s\n' "$line"
  elif [ "$fingerprint" = "$3" ]; then
    printf '%s\n' "${line:+$line }$4 $5"
  fi
done <"$1"
