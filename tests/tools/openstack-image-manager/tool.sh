# shellcheck shell=bash disable=SC2034
programs=(openstack-image-manager)
install() {
  # The manager needs Python 3.12, which Debian 12 and Ubuntu 22.04 lack.
  conda_packages "$1" python=3.12 pip
  "$1/bin/python" -m pip install --quiet --disable-pip-version-check --requirement requirements.txt
}
