# shellcheck shell=bash disable=SC2034
# What a Heat image has beyond the lab's OpenStack: uWSGI, which is compiled for this python3, and the MySQL driver.
programs=(uwsgi)
install() { CFLAGS=-O0 python_packages "$1"; }
