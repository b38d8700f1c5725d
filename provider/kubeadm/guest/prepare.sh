#!/bin/bash
# Installs containerd, and Kubernetes at the cluster's version, on Debian or Ubuntu.
set -euo pipefail
# needrestart could restart cloud-init, which runs this.
export DEBIAN_FRONTEND=noninteractive NEEDRESTART_SUSPEND=1
repository=$PACKAGES/core:/stable:/v${VERSION%.*}/deb
key=/etc/apt/keyrings/kubernetes.asc

# dpkg would stop to ask about a file that the user's cloud-config has written, such as /etc/default/kubelet.
apt_get() { apt-get -y -q -o DPkg::Lock::Timeout=300 -o DPkg::Options::=--force-confold "$@"; }

apt_get update
apt_get install ca-certificates curl conntrack containerd iptables
mkdir -p "${key%/*}" /etc/containerd
curl -fsSL --max-time 120 -o "$key" "$repository/Release.key"
chmod 644 "$key"
echo "deb [signed-by=$key] $repository/ /" >/etc/apt/sources.list.d/kubernetes.list
apt_get update
apt_get install "kubeadm=$VERSION-*" "kubelet=$VERSION-*" "kubectl=$VERSION-*"
apt-mark hold kubeadm kubelet kubectl

pause=$(kubeadm config images list --kubernetes-version "$VERSION" --image-repository "$IMAGES" | grep /pause:)
# containerd 1 and 2 both read this form. Debian's own file has another folder for CNI plugins.
cat >/etc/containerd/config.toml <<END
version = 2
[plugins."io.containerd.grpc.v1.cri"]
  sandbox_image = "$pause"
[plugins."io.containerd.grpc.v1.cri".cni]
  bin_dir = "/opt/cni/bin"
[plugins."io.containerd.grpc.v1.cri".registry]
  config_path = "/etc/containerd/certs.d"
[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc]
  runtime_type = "io.containerd.runc.v2"
[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc.options]
  SystemdCgroup = true
END
systemctl restart containerd
