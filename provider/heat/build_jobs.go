package heat

import (
	_ "embed"
	"maps"
	"slices"
	"strconv"

	batchv1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/batch/v1"
	corev1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/core/v1"
	metav1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/meta/v1"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/openstackx/pulumi-openstackx/provider/internal/component"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component/input"
	"github.com/openstackx/pulumi-openstackx/provider/internal/kube"
)

//go:embed migrate.py
var migrateScript string

// jobTemplate runs a command once in the engine's image.
func (b *builder) jobTemplate(role string, command input.Value[[]string]) corev1.PodTemplateSpecArgs {
	job := pod{container: corev1.Container{Command: command.V}, from: []input.Origin{command}}
	template := b.template(workload{b.engine.HeatWorkload, role}, job)
	spec := template.Spec.(corev1.PodSpecArgs)
	spec.RestartPolicy = pulumi.String("Never")
	template.Spec = spec
	return template
}

// addJob runs a command whenever the revision changes.
func (b *builder) addJob(
	role string, command input.Value[[]string], revision any, workloads []string, after pulumi.ResourceOption,
) pulumi.Resource {
	manifest := b.jobTemplate(role, command).ToPodTemplateSpecOutput().ApplyT(func(pod corev1.PodTemplateSpec) string {
		return string(kube.JSON(batchv1.JobType{
			ApiVersion: new("batch/v1"), Kind: new("Job"),
			Metadata: &metav1.ObjectMeta{Name: new(b.objectName(role)), Labels: b.labels(role)},
			Spec:     &batchv1.JobSpec{BackoffLimit: new(0), Template: pod},
		}))
	})
	return kube.AddOwn(b.Builder, &HeatJob{}, role, func(a *JobArgs) component.Inputs {
		return component.Inputs{
			&a.Connection: b.connection, &a.Namespace: b.Namespace, &a.Name: b.objectName(role), &a.OwnerID: b.ownerID,
			&a.Manifest: manifest, &a.Revision: revision, &a.Workloads: workloads, &a.Secrets: b.secretOptions(),
		}
	}, after)
}

// secretOptions returns the values of a secret `config`. Heat's log quotes a value that it cannot use.
func (b *builder) secretOptions() input.Value[[]string] {
	// A preview may not know yet whether an output is secret, and a saved plan needs the same inputs either way.
	if !b.Config.Secret && !b.Config.Unknown && len(b.Config.Deps) == 0 {
		return input.Value[[]string]{}
	}
	values := []string{}
	for _, options := range b.Config.V {
		if b.Config.Secret {
			values = slices.AppendSeq(values, maps.Values(options))
		}
	}
	slices.Sort(values)
	return input.Derive(values, b.Config)
}

// addMigration runs db_sync for each new image, database or key.
func (b *builder) addMigration(databaseURL input.Value[string], after pulumi.ResourceOption) pulumi.Resource {
	// The key salts the digest, which is not secret.
	triggers := []input.Value[string]{b.engine.Image, databaseURL, b.secrets.encryptionKey}
	if server := b.Mariadb; server != nil {
		// With `host`, another server can have the same URL.
		triggers = append(triggers, b.namespaceOf(server), server.Name)
	}
	flags := b.migrationFlags()
	command := input.Derive(append([]string{"python3", "-c", migrateScript}, flags.V...), flags)
	return b.addJob("db-sync", command, digestOf(input.Encode(triggers)), nil, after)
}

// addKey keeps the encryption key in the namespace, once the migration has accepted it.
func (b *builder) addKey(after pulumi.ResourceOption) pulumi.Resource {
	return kube.AddOwn(b.Builder, &HeatKey{}, "retained-key", func(a *KeyArgs) component.Inputs {
		return component.Inputs{
			&a.Connection: b.connection, &a.Namespace: b.Namespace, &a.Name: b.objectName(keyRole),
			&a.Key: b.secrets.encryptionKey, &a.Database: b.database,
		}
	}, after)
}

// addCheck waits for the workloads, and then calls both APIs as a client in the cluster would.
func (b *builder) addCheck(uids []any, after pulumi.ResourceOption) pulumi.Resource {
	apiURL, cfnURL := urlText(b.api.internal, ""), urlText(b.cfn.internal, "")
	command := input.Derive([]string{"python3", checksPath, "service", apiURL.V, cfnURL.V}, apiURL, cfnURL)
	content, workloads := []any{command.Output()}, []string{}
	for _, w := range b.workloads() {
		content = append(content, b.templates[w.role].ToPodTemplateSpecOutput(), w.Replicas.Output())
		workloads = append(workloads, w.resource()+"/"+b.objectName(w.role))
	}
	// A workload that was deleted by hand comes back with the same content but a new UID, and must be checked again.
	return b.addJob("check", command, digestOf(pulumi.All(append(content, uids...)...)), workloads, after)
}

// addPurge registers the CronJob that removes the records of deleted stacks.
func (b *builder) addPurge(after pulumi.ResourceOption) {
	days := b.PurgeAfterDays
	if !days.Set {
		return
	}
	command := input.Derive([]string{"heat-manage", "purge_deleted", "--granularity=days", strconv.Itoa(days.V)}, days)
	kube.Add(b.Builder, batchv1.NewCronJob, "purge", &batchv1.CronJobArgs{
		Metadata: b.metadata("purge"),
		Spec: batchv1.CronJobSpecArgs{
			Schedule: pulumi.String("23 3 * * *"), ConcurrencyPolicy: pulumi.String("Forbid"),
			SuccessfulJobsHistoryLimit: pulumi.Int(1),
			JobTemplate: batchv1.JobTemplateSpecArgs{Spec: batchv1.JobSpecArgs{
				// A Job that cannot start must not hold up the next day's.
				ActiveDeadlineSeconds: pulumi.Int(23 * 3600), BackoffLimit: pulumi.Int(2),
				Template: b.jobTemplate("purge", command),
			}},
		},
	}, after, kube.FixedName)
}
