# shellcheck shell=bash disable=SC2034
programs=(ruff mypy)
install() { python_packages "$1"; }
