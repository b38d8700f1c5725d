name: kubeadm
runtime: yaml
description: A Kubernetes cluster on the network of a bastion, which is the only way to SSH into its nodes
config:
  flavor: {type: string, default: SCS-2V-4-20s}
  image: {type: string, default: Ubuntu 24.04}
  kubernetesVersion: {type: string, default: 1.34.3}
  # A DNS name that you point at publicIp. It can never change. Without one, clients use that address.
  endpoint: {type: string, default: ""}
  myAddress: {type: string}
  sshPublicKey: {type: string}
  waitForReady: {type: boolean, default: true}
resources:
  bastion:
    type: openstackx:BastionStack
    properties:
      flavor: ${flavor}
      image: ${image}
      allowedCidrs: ["${myAddress}"]
      sshPublicKeys: ["${sshPublicKey}"]
  cluster:
    type: openstackx:KubeadmCluster
    properties:
      kubernetesVersion: ${kubernetesVersion}
      image: ${image}
      controlPlane:
        count: 3
        flavor: ${flavor}
      workers:
        - name: general
          count: 2
          flavor: ${flavor}
          labels: {tier: general}
      endpoint: ${endpoint}
      allowedCidrs: ["${myAddress}"]
      subnet: ${bastion.subnetId}
      securityGroups: ["${bastion.targetSecurityGroupId}"]
      bastionSecurityGroup: ${bastion.securityGroupId}
      sshPublicKeys: ["${sshPublicKey}"]
      waitForReady: ${waitForReady}
outputs:
  kubeconfig: ${cluster.kubeconfig}
  publicIp: ${cluster.publicIp}
  nodeIps: ${cluster.nodeIps}
  sshConfig: ${bastion.sshConfig}
