# shellcheck shell=bash disable=SC2034,SC2154
# PREFIX/lab-node.qcow2: a prepared Kubernetes node on Debian 13, which has all its container images. It is guest-image
# with more packages, and with the folder root on top. It needs the tools kubernetes, bubblewrap and qemu-img.
programs=()

install() {
  local here=$PWD work=$1/work kubernetes=$lab/tools/kubernetes/bin package
  cd ../guest-image || return
  # shellcheck source=tests/tools/guest-image/tool.sh
  source ./tool.sh
  SUITE=trixie
  PACKAGES+=(containerd runc containernetworking-plugins conntrack ethtool curl kmod procps busybox-static)

  mkdir -p "$work/root/usr/local/bin" "$work/for-images"
  (PACKAGES=(etcd-server busybox-static) && download "$work/for-images")
  for package in "$work"/for-images/archives/{libc6,busybox-static,etcd-server}_*.deb; do
    dpkg --extract "$package" "$work/for-images/root"
  done
  cp -R "$here"/root/. "$work/root"
  cp "$kubernetes"/{kubeadm,kubelet,kubectl} "$work/root/usr/local/bin"
  python3 "$here/images.py" "$work/for-images/root" "$kubernetes" "$work/root/opt/lab"

  install "$1" # guest-image's
  mv "$1/lab-guest.qcow2" "$1/lab-node.qcow2"
}
