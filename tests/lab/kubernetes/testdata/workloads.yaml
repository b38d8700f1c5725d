apiVersion: v1
kind: Secret
metadata: {name: words}
stringData: {greeting: hello}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: scripts}
data: {say: "#!/bin/sh\necho script\n"}
---
apiVersion: batch/v1
kind: Job
metadata: {name: looks-around}
spec:
  template:
    spec:
      restartPolicy: Never
      securityContext: {runAsUser: 1000}
      volumes:
        - {name: shared, emptyDir: {}}
        - {name: scripts, configMap: {name: scripts, defaultMode: 0555}}
      initContainers:
        - name: init
          image: debian:12
          command: [sh, -c, echo from-init > /shared/note]
          volumeMounts: [{name: shared, mountPath: /shared}]
      containers:
        - name: main
          image: docker.io/library/debian:12
          env:
            - {name: GREETING, valueFrom: {secretKeyRef: {name: words, key: greeting}}}
            - {name: PHRASE, value: $(GREETING) world}
          volumeMounts:
            - {name: shared, mountPath: /shared}
            - {name: scripts, mountPath: /etc/hooks/say, subPath: say}
          command: [sh, -c]
          args:
            - |
              echo `id -u` $PHRASE `cat /shared/note` `/etc/hooks/say`
              kubectl auth whoami --output 'jsonpath={.status.userInfo.username}{"\n"}'
              ! kubectl auth can-i list secrets
---
apiVersion: batch/v1
kind: Job
metadata: {name: fails}
spec:
  backoffLimit: 0
  template:
    spec:
      restartPolicy: Never
      containers: [{name: main, image: debian, command: [sh, -c, echo first words; echo last words; exit 3]}]
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: serves}
spec:
  selector: {matchLabels: {app: serves}}
  template:
    metadata: {labels: {app: serves}}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
        - name: main
          image: debian
          command: [python3, -m, http.server, --bind, 127.0.0.1, --directory, /tmp, $(LAB_PORT_80)]
          ports: [{name: web, containerPort: 80}]
          startupProbe: {tcpSocket: {port: 80}, periodSeconds: 1, failureThreshold: 60}
          readinessProbe: {httpGet: {port: web}, periodSeconds: 1}
---
apiVersion: v1
kind: Pod
metadata: {name: unhealthy}
spec:
  containers:
    - name: main
      image: debian
      command: [sh, -c, "trap 'exit 7' TERM; touch /tmp/sick; sleep 600 & wait"]
      readinessProbe: {exec: {command: ["false"]}}
      livenessProbe: {exec: {command: [test, "!", -e, /tmp/sick]}, periodSeconds: 1, failureThreshold: 1}
---
apiVersion: v1
kind: Pod
metadata: {name: unknown-image}
spec:
  containers: [{name: main, image: example.org/nothing}]
