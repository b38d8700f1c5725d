# shellcheck shell=bash disable=SC2034
# conda-forge has only MariaDB's client libraries. Tests run the server from .lab/tools/mariadb.
programs=(mariadbd)
install() {
  debian_packages "$1" mariadb-server-core mariadb-client-core
  debian_program "$1" /usr/sbin/mariadbd
}
