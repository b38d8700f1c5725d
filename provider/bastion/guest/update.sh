#!/bin/sh -e
# Installs the distribution's security updates.
if command -v apt-get >/dev/null; then
  export DEBIAN_FRONTEND=noninteractive
  apt-get -q update || incomplete=1 # one dead repository must not hold up the others' updates
  command -v unattended-upgrade >/dev/null || apt-get -qy -o DPkg::Lock::Timeout=600 install unattended-upgrades
  unattended-upgrade
else
  dnf -y upgrade --security
fi
exit "${incomplete:-0}"
