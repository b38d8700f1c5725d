# shellcheck shell=bash disable=SC2034
# The lab's services and their command-line client, in one virtual environment.
programs=(openstack)
install() {
  python3 -c 'import sys; sys.exit(sys.version_info < (3, 11))' || {
    echo "OpenStack needs Python 3.11 or later as python3, found $(python3 --version)" >&2
    return 1
  }
  python3 -m venv "$1"
  # Most of these modules are never imported, and compiling them all would take minutes.
  "$1/bin/python" -m pip install --quiet --disable-pip-version-check --no-compile --no-deps --requirement requirements.txt
}
