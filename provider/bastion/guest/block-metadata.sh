#!/bin/sh
# The metadata service hands out the user data, and with it the host key. Only root may reach it.
# sshd opens a jump's connection as the user who jumps, so this covers jumps too.
if command -v nft >/dev/null; then
  nft -f - <<'RULES'
table inet openstackx {
  chain metadata {
    type filter hook output priority 0; policy accept;
    meta skuid != 0 ip daddr 169.254.169.254 reject
    meta skuid != 0 ip6 daddr fe80::a9fe:a9fe reject
  }
}
RULES
elif command -v iptables >/dev/null; then
  iptables -I OUTPUT -d 169.254.169.254 -m owner ! --uid-owner 0 -j REJECT
  ip6tables -I OUTPUT -d fe80::a9fe:a9fe -m owner ! --uid-owner 0 -j REJECT
fi
# Routing rules need neither tool and outlast a firewall's reload. systemd-networkd removes all but the kernel's.
ip -6 rule add priority 100 to fe80::a9fe:a9fe uidrange 1-4294967294 protocol kernel prohibit
ip -4 rule add priority 100 to 169.254.169.254 uidrange 1-4294967294 protocol kernel prohibit
