apiVersion: apps/v1
kind: DaemonSet
metadata: {name: lab-cni, namespace: kube-system}
spec:
  selector: {matchLabels: {app: lab-cni}}
  template:
    metadata: {labels: {app: lab-cni}}
    spec:
      hostNetwork: true
      tolerations: [{operator: Exists}]
      volumes: [{name: conf, hostPath: {path: /etc/cni/net.d, type: DirectoryOrCreate}}]
      containers:
        - name: cni
          image: 127.0.0.1:5000/cni:1
          env: [{name: HOST, valueFrom: {fieldRef: {fieldPath: status.hostIP}}}]
          volumeMounts: [{name: conf, mountPath: /etc/cni/net.d}]
