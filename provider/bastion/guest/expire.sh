#!/bin/sh
# An account that has expired cannot log in. This ends the sessions and tunnels that it still has.
awk -F: -v today=$(($(date +%s) / 86400)) '$8 != "" && $8 <= today { print $1 }' /etc/shadow | while read -r name; do
  [ "$(id -u "$name")" -lt 1000 ] || pkill -KILL -U "$name"
done
exit 0
