# shellcheck shell=bash disable=SC2034
programs=(nft)
users_copy() { PATH=$PATH:/usr/sbin on_path "$1"; }
install() {
  local libraries
  mkdir -p "$1/bin"
  (
    cd "$1" || exit
    apt-get download -qq nftables libnftables1 libnftnl11 libmnl0 libxtables12 libjansson4 libedit2
    for package in *.deb; do dpkg -x "$package" root; done
  )
  libraries=$(find "$1/root" -name '*.so.*' -printf '%h\n' | sort -u | paste -sd:)
  printf '#!/bin/sh\nLD_LIBRARY_PATH="%s" exec "%s" "$@"\n' "$libraries" "$1/root/usr/sbin/nft" >"$1/bin/nft"
  chmod +x "$1/bin/nft"
}
