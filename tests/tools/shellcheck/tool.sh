# shellcheck shell=bash disable=SC2034
programs=(shellcheck)
install() { conda_packages "$1" shellcheck=0.11.0; }
