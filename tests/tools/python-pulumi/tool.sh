# shellcheck shell=bash disable=SC2034
# A virtual environment for Python programs, with Pulumi's SDK and the official OpenStack one.
programs=(python-pulumi)
install() {
  python_packages "$1"
  # Python finds its environment by the path that it was started under, so a link will not do.
  printf '#!/usr/bin/env bash\nexec %q "$@"\n' "$1/bin/python" >"$1/bin/python-pulumi"
  chmod +x "$1/bin/python-pulumi"
}
