# shellcheck shell=bash disable=SC2034
programs=(cloud-init)
users_copy() { on_path "$1"; }
# cloud-init is on neither PyPI nor conda-forge, so its code comes out of the distribution's package.
install() {
  local site
  python_packages "$1"
  site=$("$1/bin/python" -c 'import sysconfig; print(sysconfig.get_path("purelib"))')
  debian_packages "$1" cloud-init
  mv "$1/root/usr/lib/python3/dist-packages/cloudinit" "$site"
  printf '#!/bin/sh\nexec "%s" -m cloudinit.cmd.main "$@"\n' "$1/bin/python" >"$1/bin/cloud-init"
  chmod +x "$1/bin/cloud-init"
}
