#!/bin/bash
# Turns this server into a node, at its first boot. After most failures it can be run again.
set -Eeuo pipefail
cd /etc/openstackx
# shellcheck source=/dev/null
source ./settings
manifests=/etc/kubernetes/manifests

say() { echo "openstackx: $*"; }
begin() { step=$1 && say "$step"; }
fail() { say "FAILED: $*" && exit 1; }
trap 'fail "${step:-starting}; see /var/log/cloud-init-output.log"' ERR

retry() {
  for _ in {1..20}; do
    if "$@"; then return; fi
    sleep 15
  done
  return 1
}

set_up_kernel() {
  printf '%s\n' overlay br_netfilter >/etc/modules-load.d/kubernetes.conf
  modprobe -a overlay br_netfilter
  printf '%s = 1\n' net.ipv4.ip_forward net.bridge.bridge-nf-call-ip{,6}tables >/etc/sysctl.d/90-kubernetes.conf
  sysctl -q -p /etc/sysctl.d/90-kubernetes.conf
  swapoff -a
  sed -i -E '/^[^#].*\sswap\s/s/^/#/' /etc/fstab
}

copy_cas() {
  mkdir -p "$manifests"
  if [[ -d pki ]]; then cp -r pki /etc/kubernetes/; fi
}

install_cni() {
  retry curl -fsSL --max-time 120 -o cni.yaml "$CNI_URL"
  if [[ -n $CNI_SHA256 ]]; then
    sha256sum --check <<<"$CNI_SHA256  cni.yaml" || fail "the CNI's manifest does not have the pinned digest"
  fi
  # Calico reads the range from kubeadm's settings.
  if [[ $CNI == flannel ]]; then sed -i "s|10\.244\.0\.0/16|$POD_CIDR|" cni.yaml; fi
  # Left to guess, Calico may take the API's address, which moves, for the node's own.
  if [[ $CNI == calico ]] && ! grep -q 'name: IP_AUTODETECTION_METHOD' cni.yaml; then
    sed -i -E 's/^( *)- name: IP\r?$/\1- {name: IP_AUTODETECTION_METHOD, value: kubernetes-internal-ip}\n&/' cni.yaml
  fi
  retry kubectl --kubeconfig /etc/kubernetes/admin.conf apply --server-side --force-conflicts -f cni.yaml
}

# Rebuilding the server runs this again, long after the cluster began.
init_cluster() {
  if [[ ! -e initialised ]]; then
    if timeout 10 bash -c ": </dev/tcp/$API_ADDRESS/$API_PORT" 2>/dev/null; then
      fail "the API's address is in use, so this server would start a second cluster; use pulumi up --replace"
    fi
    # Unlike init this can be repeated, and unlike `config images pull` it pulls only what is missing.
    begin "kubeadm's checks, and pulling images"
    retry kubeadm init phase preflight --config kubeadm.yaml
    begin "kubeadm init"
    copy_cas
    # admin.conf has no rights until init, which needs the address, has granted them.
    sed 's|path: /etc/kubernetes/admin.conf|path: /etc/kubernetes/super-admin.conf|' kube-vip.yaml >"$manifests/kube-vip.yaml"
    kubeadm init --config kubeadm.yaml --skip-token-print
    touch initialised
  fi
  cp kube-vip.yaml "$manifests/"
  if [[ -n $CNI_URL ]]; then
    begin "installing the CNI"
    install_cni
  fi
}

# kubeadm writes the manifest before the member can vote. A reset would stop the member even if it could not take it
# out of etcd first, and of two members that leaves no quorum.
refuse_reset_of_etcd_member() {
  if [[ -e $manifests/etcd.yaml ]]; then
    fail "kubeadm join, and this node may already be an etcd member; do not reset or delete it, but run pulumi up for advice"
  fi
}

join_once() {
  copy_cas
  if kubeadm join --config kubeadm.yaml; then return; fi
  refuse_reset_of_etcd_member
  kubeadm reset --force
  return 1
}

join() {
  begin "kubeadm join"
  retry join_once
  if [[ $ROLE == control-plane ]]; then cp kube-vip.yaml "$manifests/"; fi
}

if [[ -e finished ]]; then
  say "this server is a node already"
  exit
fi
if (($(date +%s) > DEADLINE)); then
  fail "this user data has expired; replace the server with pulumi up --replace"
fi
begin "setting up the kernel"
set_up_kernel
if [[ -e prepare.sh ]]; then
  command -v apt-get >/dev/null || fail "packages are installed only on Debian and Ubuntu; use another image, or a prepared one"
  begin "installing packages"
  retry bash prepare.sh
fi
installed=$(kubeadm version -o short) || fail "the image has no kubeadm"
[[ $installed == "v${VERSION%.*}."* ]] || fail "the image has kubeadm $installed, but the cluster is $VERSION"
systemctl enable --now containerd
systemctl enable kubelet
if [[ $ROLE == founder ]]; then init_cluster; else join; fi
touch finished
rm -rf pki join.conf
say "finished"
