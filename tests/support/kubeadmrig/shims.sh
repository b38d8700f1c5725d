#!/bin/bash
# Stands in for the programs that would change a real machine or need a container runtime, and logs their calls.
set -e
program=${0##*/}
echo "$program $*" >>/etc/calls.log
[[ $program == kubeadm ]] || exit 0
real=$(PATH=${PATH#*:} && command -v kubeadm)

kubeadm() { "$real" "$@"; }
await_kubelet() { until [[ -e /etc/registered ]]; do sleep 0.2; done; }

# The phases left out look at the host, or would connect to the node's own address.
case $* in
  "init phase preflight"* | "config images pull"*) ;; # the second is in the user data of 0.1.0
  init*)
    kubeadm "$@" --skip-phases=preflight,wait-control-plane,upload-config,upload-certs,mark-control-plane,bootstrap-token,kubelet-finalize,addon,show-join-command
    await_kubelet
    kubeadm "$@" --skip-phases=preflight,certs,kubeconfig,etcd,control-plane,kubelet-start,wait-control-plane
    ;;
  join*)
    kubeadm "$@" --skip-phases=preflight,check-etcd,etcd-join,kubelet-wait-bootstrap,control-plane-join,wait-control-plane
    await_kubelet
    if [[ $ROLE == control-plane ]]; then kubeadm join phase control-plane-join mark-control-plane "${@:2}"; fi
    ;;
  # kubeadm refuses to join while an earlier server's Node is Ready, and the script then tries again.
  reset*) rm -rf /etc/kubernetes ;;
  *) kubeadm "$@" ;;
esac
