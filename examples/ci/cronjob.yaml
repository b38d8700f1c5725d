# The nightly check, for a cloud whose Keystone can be reached only from inside Kubernetes. The Secret holds the
# variables REPOSITORY (the git URL of your project), PULUMI_BACKEND_URL, PULUMI_CONFIG_PASSPHRASE, CLOUDS_YAML with
# read-only credentials, and any other that ci.sh reads.
apiVersion: batch/v1
kind: CronJob
metadata:
  name: pulumi-nightly
spec:
  schedule: "17 3 * * *"
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      backoffLimit: 0
      activeDeadlineSeconds: 3600
      template:
        spec:
          restartPolicy: Never
          automountServiceAccountToken: false
          securityContext:
            runAsNonRoot: true
            runAsUser: 1000
            fsGroup: 1000
            seccompProfile: { type: RuntimeDefault }
          containers:
            - name: nightly
              # It has every language. A smaller one needs your language, bash, curl, git and python3.
              image: pulumi/pulumi:3.277.0
              workingDir: /home/pulumi
              command:
                - bash
                - -ec
                - |
                  (umask 077 && printf '%s\n' "${GIT_CREDENTIALS:-}" >"$HOME/.git-credentials")
                  git -c credential.helper=store clone --quiet --depth 1 "$REPOSITORY" project
                  cd project
                  ci/ci.sh install
                  ci/ci.sh nightly "$STACK"
              env:
                - { name: STACK, value: prod }
                - { name: OS_ENDPOINT_TYPE, value: internal }
                - { name: HOME, value: /home/pulumi }
                - { name: USER, value: pulumi }
                # The image's own folders for these belong to root.
                - { name: GOPATH, value: /home/pulumi/go }
                - { name: XDG_CACHE_HOME, value: /home/pulumi/.cache }
                - { name: XDG_CONFIG_HOME, value: /home/pulumi/.config }
              envFrom:
                - secretRef: { name: pulumi-nightly }
              volumeMounts:
                - { name: home, mountPath: /home/pulumi }
              resources:
                # Compiling a Go program takes the most.
                requests: { cpu: 250m, memory: 2Gi }
              securityContext:
                allowPrivilegeEscalation: false
                capabilities: { drop: [ALL] }
          volumes:
            - name: home
              emptyDir: {}
