# shellcheck shell=bash disable=SC2034
programs=(pulumi-resource-openstack)
users_copy() { users_plugin openstack 4.1.3; }
install() { go_program "$1/bin/pulumi-resource-openstack" .; }
