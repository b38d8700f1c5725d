package shelloperator

import (
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	corev1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/core/v1"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/openstackx/pulumi-openstackx/provider/internal/component/input"
	"github.com/openstackx/pulumi-openstackx/provider/internal/kube"
	"github.com/openstackx/pulumi-openstackx/provider/shelloperator/hooks"
)

const (
	hooksFolder       = "/hooks"
	namespaceVariable = "POD_NAMESPACE"
	setupVariable     = "OPENSTACKX_SETUP"
	// The default image's arm64 edition holds amd64 programs: https://github.com/flant/shell-operator/issues/920
	archLabel, defaultArch = "kubernetes.io/arch", "amd64"
	metricsPort            = 9115
	metricsPortName        = pulumi.String("metrics")
	nobody                 = pulumi.Int(65534)
)

// reservedVariables keep all that shell-operator writes in /tmp, so that it needs neither root nor a writable image.
func reservedVariables(namespace string) map[string]string {
	return map[string]string{
		namespaceVariable:            namespace,
		hooks.FolderVariable:         hooksFolder,
		"HOME":                       "/tmp",
		"SHELL_OPERATOR_LISTEN_PORT": strconv.Itoa(metricsPort),
		"SHELL_OPERATOR_TMP_DIR":     "/tmp/shell-operator",
		"DEBUG_UNIX_SOCKET":          "/tmp/shell-operator-debug.socket",
	}
}

// pod takes the names of the ConfigMap with the hooks and of the Secret with the secret variables.
func (p *plan) pod(configMap, secret input.Value[string]) corev1.PodSpecArgs {
	security := corev1.PodSecurityContextArgs{RunAsNonRoot: pulumi.Bool(true), RunAsUser: nobody, RunAsGroup: nobody}
	if p.RunAsRoot {
		security = corev1.PodSecurityContextArgs{RunAsUser: pulumi.Int(0)}
	}
	security.SeccompProfile = corev1.SeccompProfileArgs{Type: pulumi.String("RuntimeDefault")}
	items, mounts := p.mounts()
	pod := corev1.PodSpecArgs{
		ServiceAccountName: pulumi.String(p.Name),
		SecurityContext:    security,
		NodeSelector:       input.StringMap(p.nodeSelector()),
		Tolerations:        p.TolerationsInput(),
		// A Service named shell-operator would otherwise set variables that shell-operator reads.
		EnableServiceLinks: pulumi.Bool(false),
		// shell-operator gives itself 30 seconds to stop.
		TerminationGracePeriodSeconds: pulumi.Int(40),
		Containers:                    corev1.ContainerArray{p.container(mounts, secret)},
		Volumes: corev1.VolumeArray{
			corev1.VolumeArgs{Name: pulumi.String("tmp"), EmptyDir: corev1.EmptyDirVolumeSourceArgs{}},
			corev1.VolumeArgs{
				Name:      pulumi.String("hooks"),
				ConfigMap: corev1.ConfigMapVolumeSourceArgs{Name: input.StringPtr(configMap), Items: items},
			},
		},
	}
	pod.ImagePullSecrets, _ = forEach(p.ImagePullSecrets, func(name string) corev1.LocalObjectReference {
		return corev1.LocalObjectReference{Name: &name}
	}).(corev1.LocalObjectReferenceArrayInput)
	return pod
}

func (p *plan) nodeSelector() input.Value[map[string]string] {
	labels := map[string]string{}
	if p.hasDefaultImage() {
		labels[archLabel] = defaultArch
	}
	maps.Copy(labels, p.NodeSelector.V)
	selector := input.Derive(labels, p.NodeSelector, input.Value[bool]{Meta: input.Meta{Unknown: p.Image.Unknown}})
	selector.Set = selector.Unknown || len(labels) > 0
	return selector
}

// mounts has one mount for each file. In a mounted volume the files would be symbolic links, and shell-operator
// treats every link as a hook, even `lib`.
func (p *plan) mounts() (items corev1.KeyToPathArray, mounts corev1.VolumeMountArray) {
	mounts = append(mounts, corev1.VolumeMountArgs{Name: pulumi.String("tmp"), MountPath: pulumi.String("/tmp")})
	for _, file := range p.files {
		key, mode := pulumi.String(kube.ObjectName(file.Name)), pulumi.Int(0o444)
		if file.Executable {
			mode = 0o555
		}
		items = append(items, corev1.KeyToPathArgs{Key: key, Path: key, Mode: mode})
		mounts = append(mounts, corev1.VolumeMountArgs{
			Name: pulumi.String("hooks"), MountPath: pulumi.String(path.Join(hooksFolder, file.Name)),
			SubPath: key, ReadOnly: pulumi.Bool(true),
		})
	}
	return items, mounts
}

// runSetup runs the script in its variable, and then executes its arguments. It first empties /tmp, which outlives a
// restart of the container, so that each start is like the first.
const runSetup = `{ chmod -R u+rwX /tmp; rm -rf /tmp/* /tmp/.[!.]* /tmp/..?*; } 2>/dev/null; ` +
	`export PATH="$HOME/bin:$PATH" && mkdir -p "$HOME/bin" && printf '%s\n' "$` + setupVariable + `" >/tmp/.setup && ` +
	`unset ` + setupVariable + ` && chmod 700 /tmp/.setup && /tmp/.setup && rm /tmp/.setup && exec "$@"`

// hasStarted asks shell-operator for its main queue. That begins with the onStartup hooks and every binding's first
// synchronisation, and a task that fails stays at its head. Scheduled runs come after them, and may never let it empty.
const hasStarted = `case $(PATH="$PATH:/" shell-operator queue main --debug-unix-socket "$DEBUG_UNIX_SOCKET") in ` +
	`*"Queue is not created"*) exit 1 ;; *"Queue 'main': length 0,"* | *" 1. HookRun:main:schedule:"*) ;; *) exit 1 ;; esac`

// retryText ends what shell-operator logs when a hook fails, or a binding's watch cannot start.
const retryText = "failed. Will retry after delay."

func (p *plan) container(mounts corev1.VolumeMountArray, secret input.Value[string]) corev1.ContainerArgs {
	// shell-operator has no health endpoint. Its port opens once every hook's configuration has loaded.
	probe := func(period, failures pulumi.Int) corev1.ProbeArgs {
		return corev1.ProbeArgs{
			HttpGet:       corev1.HTTPGetActionArgs{Path: pulumi.String("/metrics"), Port: metricsPortName},
			PeriodSeconds: period, TimeoutSeconds: pulumi.Int(5), FailureThreshold: failures,
		}
	}
	security := corev1.SecurityContextArgs{AllowPrivilegeEscalation: pulumi.Bool(false)}
	if !p.RunAsRoot {
		security.ReadOnlyRootFilesystem = pulumi.Bool(true)
		security.Capabilities = corev1.CapabilitiesArgs{Drop: pulumi.StringArray{pulumi.String("ALL")}}
	}
	container := corev1.ContainerArgs{
		Name: pulumi.String("shell-operator"), Image: input.StringPtr(p.Image.Or(defaultImage)),
		Env: p.environment(secret), SecurityContext: security, VolumeMounts: mounts,
		Ports: corev1.ContainerPortArray{
			corev1.ContainerPortArgs{Name: metricsPortName, ContainerPort: pulumi.Int(metricsPort)},
		},
		StartupProbe: probe(2, 270), ReadinessProbe: probe(10, 3), LivenessProbe: probe(20, 6),
		TerminationMessagePolicy: pulumi.String("FallbackToLogsOnError"),
	}
	container.EnvFrom, _ = forEach(p.EnvFromSecrets, func(name string) corev1.EnvFromSource {
		return corev1.EnvFromSource{SecretRef: &corev1.SecretEnvSource{Name: &name}}
	}).(corev1.EnvFromSourceArrayInput)
	if p.Requests.Set || p.Limits.Set {
		container.Resources = corev1.ResourceRequirementsArgs{
			Requests: input.StringMap(kube.Quantities(p.Requests)), Limits: input.StringMap(kube.Quantities(p.Limits)),
		}
	}
	if p.WaitForHooks {
		// It fails only after a day: a restart would not help a hook that fails, and would interrupt a slow one.
		container.StartupProbe = corev1.ProbeArgs{
			Exec:          corev1.ExecActionArgs{Command: pulumi.ToStringArray([]string{"/bin/sh", "-c", hasStarted})},
			PeriodSeconds: pulumi.Int(2), TimeoutSeconds: pulumi.Int(10), FailureThreshold: pulumi.Int(43200),
		}
	}
	if p.hasSetup() {
		container.Command = pulumi.ToStringArray([]string{"/sbin/tini", "--", "/bin/sh", "-c", escape(runSetup), "setup"})
		container.Args = pulumi.ToStringArray([]string{"/shell-operator", "start"})
	}
	return container
}

func (p *plan) script() input.Value[string] { return input.Convert(p.Setup, hooks.Script) }

// variables are those that come from the inputs.
func (p *plan) variables() map[string]input.Value[string] {
	all := map[string]input.Value[string]{}
	maps.Copy(all, p.Env)
	if p.hasSetup() {
		all[setupVariable] = p.script()
	}
	return all
}

// podAnnotations keep the log out of messages where it may have secrets that cannot be picked out of it.
func (p *plan) podAnnotations() pulumi.StringMapInput {
	switch {
	case p.hasSetup() && p.Setup.Secret:
		return pulumi.StringMap{kube.PrivateLogAnnotation: pulumi.String("`setup` is a secret")}
	case p.grants.ReadSecrets():
		return pulumi.StringMap{kube.PrivateLogAnnotation: pulumi.String("the hooks may read Secrets")}
	}
	return nil
}

func (p *plan) environment(secret input.Value[string]) (env corev1.EnvVarArray) {
	all := p.variables()
	for name, value := range reservedVariables(p.Namespace) {
		all[name] = input.Of(value)
	}
	for _, name := range slices.Sorted(maps.Keys(all)) {
		variable := corev1.EnvVarArgs{Name: pulumi.String(name)}
		switch value := all[name]; {
		case value.Secret:
			key := corev1.SecretKeySelectorArgs{Name: input.StringPtr(secret), Key: pulumi.String(name)}
			variable.ValueFrom = corev1.EnvVarSourceArgs{SecretKeyRef: key}
		case value.Unknown || value.V != "":
			variable.Value = input.StringPtr(input.Convert(value, escape))
		}
		env = append(env, variable)
	}
	return env
}

// escape keeps Kubernetes from expanding $(NAME) and $$ in a variable or an argument.
func escape(text string) string { return strings.ReplaceAll(text, "$", "$$") }

// forEach returns a list with an entry for each name, or nil if there is none, since Kubernetes drops an empty list.
func forEach[T any](names input.Value[[]string], entry func(string) T) pulumi.Output {
	var entries []T
	for _, name := range names.V {
		entries = append(entries, entry(name))
	}
	if entries == nil && !names.Unknown {
		return nil
	}
	return input.Derive(entries, names).Output()
}
