# shellcheck shell=bash disable=SC2034
programs=(actionlint)
install() { conda_packages "$1" actionlint=1.7.12; }
