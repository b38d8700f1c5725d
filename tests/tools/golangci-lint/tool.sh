# shellcheck shell=bash disable=SC2034
programs=(golangci-lint)
install() { conda_packages "$1" golangci-lint=2.12.2; }
