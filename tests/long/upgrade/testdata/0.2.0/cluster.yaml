# These inputs are added to those of kubeadmrig.NewCluster.
cluster:
  apiServerArgs: {event-ttl: 2h}
  bastionSecurityGroup: default
  allowStaleKeys: false
  deleteLocalData: true
controlPlane: {schedulable: true}
pool: {count: 1, blockMetadata: false}
