# shellcheck shell=bash disable=SC2034
programs=(openstack-flavor-manager)
install() { python_packages "$1"; }
