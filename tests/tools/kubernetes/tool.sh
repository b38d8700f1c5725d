# shellcheck shell=bash disable=SC2034
programs=(etcd kube-apiserver kube-controller-manager kubectl)
users_copy() { on_path "$1"; }
install() { conda_packages "$1" kubernetes-server=1.34.3 kubernetes-client=1.34.3 etcd=3.4.16; }
