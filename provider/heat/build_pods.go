package heat

import (
	"fmt"
	"net/url"
	"strconv"
	"strings"

	corev1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/core/v1"
	metav1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/meta/v1"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/openstackx/pulumi-openstackx/provider/heat/heatconf"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component/input"
	"github.com/openstackx/pulumi-openstackx/provider/internal/kube"
)

const (
	checksPath = "/etc/heat/checks.py"
	kollaUser  = pulumi.Int(42418)
	// defaultGrace is how many seconds any pod but an engine has to stop.
	defaultGrace = 300
	// engineShutdown is how many seconds an engine has to finish the resources that it is working on. It is Heat's
	// default timeout for a stack. oslo.service would give up after 60, and nothing resumes such a stack.
	engineShutdown = 3600
)

// A pod is what differs between Heat's pods.
type pod struct {
	container corev1.Container
	// from lists the inputs that the container was built from.
	from []input.Origin
	// grace is how many seconds it has to stop.
	grace input.Value[int]
}

// template completes a pod. Each field is unknown or secret by itself, so that a preview shows what a change leaves alone.
// Commands are started directly, because Kolla's own entry point needs sudo.
func (b *builder) template(w workload, given pod) corev1.PodTemplateSpecArgs {
	container := given.container
	container.Name = w.role
	container.Image = &w.Image.V
	container.VolumeMounts = b.mounts()
	container.TerminationMessagePolicy = new("FallbackToLogsOnError")
	podName := &corev1.ObjectFieldSelector{FieldPath: "metadata.name"}
	container.Env = append([]corev1.EnvVar{
		{Name: "HOME", Value: new("/tmp")},
		{Name: "OS_DEFAULT__HOST", ValueFrom: &corev1.EnvVarSource{FieldRef: podName}},
	}, container.Env...)
	container.SecurityContext = &corev1.SecurityContext{
		AllowPrivilegeEscalation: new(false), ReadOnlyRootFilesystem: new(true),
		Capabilities: &corev1.Capabilities{Drop: []string{"ALL"}},
	}
	if len(w.Requests.V)+len(w.Limits.V) > 0 {
		container.Resources = &corev1.ResourceRequirements{
			Requests: nilIfEmpty(kube.Quantities(w.Requests).V), Limits: nilIfEmpty(kube.Quantities(w.Limits).V),
		}
	}
	containers := input.Derive([]corev1.Container{container}, append(given.from, w.Image, w.Requests, w.Limits)...)
	config := corev1.SecretVolumeSourceArgs{SecretName: input.StringPtr(b.configName), DefaultMode: pulumi.Int(0o440)}
	spec := corev1.PodSpecArgs{
		Containers:                    containers.Output().(corev1.ContainerArrayOutput),
		Tolerations:                   b.TolerationsInput(),
		AutomountServiceAccountToken:  pulumi.Bool(false),
		EnableServiceLinks:            pulumi.Bool(false),
		TerminationGracePeriodSeconds: input.IntPtr(given.grace.Or(defaultGrace)),
		SecurityContext: corev1.PodSecurityContextArgs{
			RunAsNonRoot: pulumi.Bool(true), RunAsUser: kollaUser, RunAsGroup: kollaUser, FsGroup: kollaUser,
			SeccompProfile: corev1.SeccompProfileArgs{Type: pulumi.String("RuntimeDefault")},
		},
		Volumes: corev1.VolumeArray{
			corev1.VolumeArgs{Name: pulumi.String("tmp"), EmptyDir: corev1.EmptyDirVolumeSourceArgs{}},
			corev1.VolumeArgs{Name: pulumi.String("config"), Secret: config},
		},
		TopologySpreadConstraints: corev1.TopologySpreadConstraintArray{corev1.TopologySpreadConstraintArgs{
			MaxSkew: pulumi.Int(1), TopologyKey: pulumi.String("kubernetes.io/hostname"),
			WhenUnsatisfiable: pulumi.String("ScheduleAnyway"),
			LabelSelector:     metav1.LabelSelectorArgs{MatchLabels: pulumi.ToStringMap(b.labels(w.role))},
		}},
	}
	if selector := b.NodeSelector; selector.Unknown || len(selector.V) > 0 {
		spec.NodeSelector = input.StringMap(selector)
	}
	if names := b.ImagePullSecrets; names.Unknown || len(names.V) > 0 {
		var references []corev1.LocalObjectReference
		for _, name := range names.V {
			references = append(references, corev1.LocalObjectReference{Name: &name})
		}
		spec.ImagePullSecrets = input.Derive(references, names).Output().(corev1.LocalObjectReferenceArrayOutput)
	}
	labels := pulumi.ToStringMap(b.labels(w.role))
	labels[kube.RevisionLabel] = digestOf(spec)
	return corev1.PodTemplateSpecArgs{Metadata: metav1.ObjectMetaArgs{Labels: labels}, Spec: spec}
}

func digestOf(values pulumi.Input) pulumi.StringOutput {
	return pulumi.Unsecret(pulumi.ToOutput(values).ApplyT(kube.Digest)).(pulumi.StringOutput)
}

// nilIfEmpty avoids a permanent diff, since Kubernetes drops an empty map.
func nilIfEmpty(entries map[string]string) map[string]string {
	if len(entries) == 0 {
		return nil
	}
	return entries
}

// mounts has one entry for each file, so that the image's api-paste.ini and environment.d stay visible.
func (b *builder) mounts() []corev1.VolumeMount {
	mounts := []corev1.VolumeMount{{Name: "tmp", MountPath: "/tmp"}}
	files := []string{"heat.conf", "checks.py"}
	if b.cloud.caCert.Set {
		files = append(files, "ca.crt")
	}
	for _, file := range files {
		mount := corev1.VolumeMount{Name: "config", MountPath: "/etc/heat/" + file, SubPath: &file, ReadOnly: new(true)}
		mounts = append(mounts, mount)
	}
	return mounts
}

func (b *builder) apiTemplate(a api) corev1.PodTemplateSpecArgs {
	probe := func(period, failures int) *corev1.Probe {
		return &corev1.Probe{
			HttpGet:       &corev1.HTTPGetAction{Path: new("/healthcheck"), Port: "http"},
			PeriodSeconds: &period, TimeoutSeconds: new(10), FailureThreshold: &failures,
		}
	}
	container := corev1.Container{
		Command: []string{
			"uwsgi", fmt.Sprintf("--http-socket=0.0.0.0:%d", a.port),
			"--plugins-dir=/usr/lib/uwsgi/plugins", "--plugins-dir=/usr/lib64/uwsgi", "--plugins=python3",
			"--module=" + a.wsgiModule + ":application", fmt.Sprintf("--processes=%d", a.Workers.V),
			"--master", "--lazy-apps", "--need-app", "--enable-threads", "--thunder-lock", "--buffer-size=65535",
			"--die-on-term", "--hook-master-start=unix_signal:15 gracefully_kill_them_all", "--add-header=Connection: close",
			"--disable-logging", // the request log would contain the signatures of signal URLs
		},
		Ports:        []corev1.ContainerPort{{Name: new("http"), ContainerPort: a.port}},
		StartupProbe: probe(2, 150), ReadinessProbe: probe(10, 3), LivenessProbe: probe(20, 6),
		// A pod still receives requests for a moment after it is deleted.
		Lifecycle: &corev1.Lifecycle{PreStop: &corev1.LifecycleHandler{Exec: &corev1.ExecAction{Command: []string{"sleep", "5"}}}},
	}
	return b.template(a.workload, pod{container: container, from: []input.Origin{a.Workers}})
}

// engineTemplate has no liveness probe: an engine survives a broker outage, and a restart would fail its stacks.
func (b *builder) engineTemplate() corev1.PodTemplateSpecArgs {
	engine := pod{grace: input.Of(engineShutdown), container: corev1.Container{
		Command: []string{"heat-engine"},
		StartupProbe: &corev1.Probe{
			Exec:                &corev1.ExecAction{Command: []string{"python3", checksPath, "engine"}},
			InitialDelaySeconds: new(2), PeriodSeconds: new(5), TimeoutSeconds: new(90), FailureThreshold: new(3),
		},
	}}
	// These options are the engine's alone. A variable beats heat.conf, so none is set for an option in `config`.
	setDefault := func(section, option, value string) {
		if _, given := heatconf.Option(b.Config.V, section, option); !given {
			variable := corev1.EnvVar{Name: strings.ToUpper("OS_" + section + "__" + option), Value: &value}
			engine.container.Env = append(engine.container.Env, variable)
		}
	}
	setDefault("DEFAULT", "graceful_shutdown_timeout", strconv.Itoa(engineShutdown))
	if !strings.Contains(b.DatabaseURL.V, "init_command=") {
		setDefault("database", "connection_parameters", url.Values{"init_command": {noSnapshotIsolation}}.Encode())
	}
	engine.from = []input.Origin{input.Meta{Unknown: b.Config.Unknown || b.DatabaseURL.Unknown}}

	given, _ := heatconf.Option(b.Config.V, "DEFAULT", "graceful_shutdown_timeout")
	if seconds, err := strconv.ParseInt(strings.TrimSpace(given), 10, 31); err == nil && seconds > 0 {
		engine.grace = input.Derive(int(seconds), b.Config)
	}
	// The engine is to stop by itself, before the kubelet kills it.
	engine.grace = input.Derive(engine.grace.V+30, engine.grace, input.Meta{Unknown: b.Config.Unknown})
	return b.template(b.engine, engine)
}

// noSnapshotIsolation restores the default of MariaDB before 11.6.2; other servers skip the comment. With that isolation,
// engines that write the same row get error 1020, which Heat retries in only a few of its transactions.
const noSnapshotIsolation = "SET @heat = 1 /*M!110602 , SESSION innodb_snapshot_isolation = OFF */"
