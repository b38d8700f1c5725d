# shellcheck shell=bash disable=SC2034
programs=(nft)
users_copy() { PATH=$PATH:/usr/sbin on_path "$1"; }
install() {
  debian_packages "$1" nftables
  debian_program "$1" /usr/sbin/nft
}
