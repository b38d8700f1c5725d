#!/bin/sh
# Says on the console whether people can log in. It runs at every boot, after everything in the user data.
port=$1 key=$2

say() {
  echo "<2>openstackx-bastion: $1" >/dev/kmsg # reaches every console, also where the serial one is not the first
  printf '\nopenstackx-bastion: %s\n' "$1" >/dev/console
  exit 0
}

# The server's own address, because an sshd on loopback alone serves nobody.
address=$(ip -o address show scope global | awk '{ sub("/.*", "", $4); print $4; exit }')
for _ in 1 2 3 4 5 6 7 8 9 10; do
  served=$(ssh-keyscan -T 60 -t ed25519 -p "$port" "${address:-localhost}" 2>/dev/null | awk '!/^#/ { print $2, $3 }')
  [ "$served" = "$key" ] && break
  sleep 3
done
[ -n "$served" ] || say "failed: sshd does not answer on port $port"
[ "$served" = "$key" ] || say "failed: sshd serves another host key"
[ ! -e /etc/nologin ] || say "failed: /etc/nologin keeps everybody out"
cloud-init status 2>/dev/null | grep -q '^status: error' && say "failed: cloud-init ended with an error"
say "ready: $served"
