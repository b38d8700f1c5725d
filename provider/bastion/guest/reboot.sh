#!/bin/sh
# Reboots if an update needs that.
if [ -e /run/reboot-required ] || LC_ALL=C dnf needs-restarting -r 2>/dev/null | grep -q 'Reboot is required'; then
  systemctl reboot
fi
