# shellcheck shell=bash disable=SC2034
programs=(qemu-img)
users_copy() { on_path "$1"; }
install() {
  debian_packages "$1" qemu-utils
  debian_program "$1" /usr/bin/qemu-img
}
