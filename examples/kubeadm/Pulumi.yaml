name: kubeadm
runtime: yaml
config:
  myAddress: {type: string}
  sshPublicKey: {type: string}
resources:
  bastion:
    type: openstackx:BastionStack
    properties:
      flavor: SCS-2V-4-20s
      image: Ubuntu 24.04
      allowedCidrs: ["${myAddress}"]
      sshPublicKeys: ["${sshPublicKey}"]
  cluster:
    type: openstackx:KubeadmCluster
    properties:
      kubernetesVersion: 1.34.3
      image: Ubuntu 24.04
      controlPlane: {count: 3, flavor: SCS-2V-4-20s}
      workers:
        - {name: general, count: 2, flavor: SCS-2V-4-20s, labels: {tier: general}}
      allowedCidrs: ["${myAddress}"]
      sshPublicKeys: ["${sshPublicKey}"]
      subnet: ${bastion.subnetId}
      securityGroups: ["${bastion.targetSecurityGroupId}"]
      bastionSecurityGroup: ${bastion.securityGroupId}
outputs:
  kubeconfig: ${cluster.kubeconfig}
  nodeIps: ${cluster.nodeIps}
  sshConfig: ${bastion.sshConfig}
