# shellcheck shell=bash disable=SC2034
programs=(bwrap)
users_copy() { on_path "$1"; }
install() { conda_packages "$1" bubblewrap=0.11; }
