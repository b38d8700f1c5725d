# shellcheck shell=bash disable=SC2034
# with-accounts PASSWD GROUP COMMAND... runs a command that sees the accounts in those two files.
programs=(with-accounts)
install() {
  conda_packages "$1" nss_wrapper=1.1.16
  mkdir -p "$1/bin"
  cat >"$1/bin/with-accounts" <<SCRIPT
#!/bin/sh
export LD_PRELOAD="$1/lib/libnss_wrapper.so" NSS_WRAPPER_PASSWD="\$1" NSS_WRAPPER_GROUP="\$2"
shift 2
exec "\$@"
SCRIPT
  chmod +x "$1/bin/with-accounts"
}
