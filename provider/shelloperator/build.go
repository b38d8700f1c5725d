package shelloperator

import (
	"encoding/base64"
	"fmt"
	"maps"
	"slices"

	appsv1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/apps/v1"
	corev1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/core/v1"
	metav1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/meta/v1"
	rbacv1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/rbac/v1"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/openstackx/pulumi-openstackx/provider/internal/component"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component/input"
	"github.com/openstackx/pulumi-openstackx/provider/internal/kube"
	"github.com/openstackx/pulumi-openstackx/provider/shelloperator/rbac"
)

// A builder registers children in stages, so that the operator starts last and stops first.
type builder struct {
	*plan
	*kube.Builder
	// earlier are the children of the finished stages, and current those of this stage.
	earlier, current []pulumi.Resource
}

func build(c *component.Context, p *plan, outputs *ShellOperator) error {
	b := &builder{plan: p, Builder: &kube.Builder{Context: c, Err: summarise(c)}}
	b.addRetained()
	b.nextStage()
	retained := b.earlier

	add(b, corev1.NewServiceAccount, "account", &corev1.ServiceAccountArgs{Metadata: p.metadata(p.Name, nil)})
	for _, namespace := range slices.Sorted(maps.Keys(p.grants)) {
		b.addRole(namespace)
	}
	service := p.Name + "-metrics"
	b.addService(service)
	pod := p.pod(b.addConfigMap(), b.addSecret())
	b.nextStage()
	b.addOperator(pod)

	// Whatever uses an output waits for the whole component. If it also depended on a child that is deleted before its
	// replacement, a new `name` would delete it too, and it may be someone's custom resource.
	output := func(text string) pulumi.StringOutput {
		value := input.Of(text)
		value.Deps = retained
		return value.Output().(pulumi.StringOutput)
	}
	outputs.Namespace = output(p.Namespace)
	outputs.DeploymentName = output(p.Name)
	outputs.ServiceAccountName = output(p.Name)
	outputs.MetricsURL = output(fmt.Sprintf("http://%s.%s.svc:%d/metrics", service, p.Namespace, metricsPort))
	return b.Err
}

func (b *builder) nextStage() { b.earlier, b.current = slices.Concat(b.earlier, b.current), nil }

// add registers a child in the current stage. It is deleted before it is replaced, so after a rename the old operator
// stops before the new one starts.
func add[Args any, R pulumi.Resource](b *builder, construct kube.Constructor[Args, R], name string, args Args) R {
	child := kube.Add(b.Builder, construct, name, args, kube.FixedName, pulumi.DependsOn(b.earlier))
	b.current = append(b.current, child)
	return child
}

// addRetained adds the namespace and the CRDs, which hold users' custom resources and so outlive the component.
func (b *builder) addRetained() {
	b.current = append(b.current, b.AddNamespace(b.settings, input.Of(b.Namespace)))
	for _, crd := range b.crds {
		inputs := func(a *DefinitionArgs) component.Inputs {
			return component.Inputs{
				&a.Connection: b.settings, &a.Name: crd.Metadata.Name, &a.Manifest: crd.Manifest,
				&a.Operator: b.operator(), &a.Component: b.ownerID, &a.Adopt: b.Adopt, &a.DeleteOnRemoval: b.DeleteCRDs,
			}
		}
		b.current = append(b.current, kube.AddOwn(b.Builder, &ShellOperatorDefinition{}, crd.Metadata.Name, inputs))
	}
}

// addRole binds the role one stage later, because only an administrator may bind a role that does not exist yet.
func (b *builder) addRole(namespace string) {
	name := "shell-operator:" + b.Namespace + ":" + b.Name
	metadata := metav1.ObjectMetaArgs{Name: pulumi.String(name), Labels: b.labels(), Annotations: b.annotations(nil)}
	rules := input.Of(b.grants[namespace]).Output().(rbacv1.PolicyRuleArrayOutput)
	role := func(kind string) rbacv1.RoleRefArgs {
		const group = pulumi.String("rbac.authorization.k8s.io")
		return rbacv1.RoleRefArgs{ApiGroup: group, Kind: pulumi.String(kind), Name: pulumi.String(name)}
	}
	account := rbacv1.SubjectArray{rbacv1.SubjectArgs{
		Kind: pulumi.String("ServiceAccount"), Name: pulumi.String(b.Name), Namespace: pulumi.String(b.Namespace),
	}}
	if namespace == rbac.ClusterWide {
		add(b, rbacv1.NewClusterRole, "cluster", &rbacv1.ClusterRoleArgs{Metadata: metadata, Rules: rules})
		b.nextStage()
		binding := &rbacv1.ClusterRoleBindingArgs{Metadata: metadata, RoleRef: role("ClusterRole"), Subjects: account}
		add(b, rbacv1.NewClusterRoleBinding, "cluster", binding)
		return
	}
	metadata.Namespace = pulumi.String(namespace)
	add(b, rbacv1.NewRole, "in-"+namespace, &rbacv1.RoleArgs{Metadata: metadata, Rules: rules})
	b.nextStage()
	binding := &rbacv1.RoleBindingArgs{Metadata: metadata, RoleRef: role("Role"), Subjects: account}
	add(b, rbacv1.NewRoleBinding, "in-"+namespace, binding)
}

// addService publishes a pod that is not ready too, since its metrics tell which hook fails.
func (b *builder) addService(name string) {
	port := corev1.ServicePortArgs{Name: metricsPortName, Port: pulumi.Int(metricsPort), TargetPort: metricsPortName}
	add(b, corev1.NewService, "metrics", &corev1.ServiceArgs{
		Metadata: b.metadata(name, kube.AwaitOnlyDeletion),
		Spec: corev1.ServiceSpecArgs{
			Selector: b.labels(), Ports: corev1.ServicePortArray{port}, PublishNotReadyAddresses: pulumi.Bool(true),
		},
	})
}

func (b *builder) immutable(child string) kube.Immutable {
	return kube.Immutable{
		Child: child, Prefix: b.Name + "-" + child, Namespace: input.Of(b.Namespace),
		Labels: b.labels(), Annotations: b.annotations(nil), DependsOn: pulumi.DependsOn(b.earlier),
	}
}

// addConfigMap returns the name of the ConfigMap with the hooks.
func (b *builder) addConfigMap() input.Value[string] {
	text, binary := map[string]string{}, map[string]string{}
	for _, file := range b.files {
		if file.IsBinary() {
			binary[kube.ObjectName(file.Name)] = base64.StdEncoding.EncodeToString(file.Content)
		} else {
			text[kube.ObjectName(file.Name)] = string(file.Content)
		}
	}
	child, name := b.AddConfigMap(b.immutable("hooks"), text, binary)
	b.current = append(b.current, child)
	return name
}

// addSecret returns the name of the Secret with the secret variables, which is absent if there are none.
func (b *builder) addSecret() input.Value[string] {
	entries := map[string]string{}
	var origins []input.Origin
	variables := b.variables()
	for _, variable := range slices.Sorted(maps.Keys(variables)) {
		if value := variables[variable]; value.Secret {
			entries[variable] = value.V
			origins = append(origins, value)
		}
	}
	if len(entries) == 0 {
		return input.Value[string]{}
	}
	child, name := b.AddSecret(b.immutable("env"), input.Derive(entries, origins...))
	b.current = append(b.current, child)
	return name
}

// addOperator adds the Deployment, and the wait for its pod.
func (b *builder) addOperator(pod corev1.PodSpecArgs) {
	revision := pod.ToPodSpecOutput().ApplyT(kube.Digest).(pulumi.StringOutput)
	podLabels := b.labels()
	podLabels[kube.RevisionLabel] = revision
	deployment := add(b, appsv1.NewDeployment, "operator", &appsv1.DeploymentArgs{
		Metadata: b.metadata(b.Name, kube.AwaitOnlyDeletion),
		Spec: appsv1.DeploymentSpecArgs{
			// shell-operator has no leader election, so two pods would each run every hook.
			Replicas: pulumi.Int(1),
			Strategy: appsv1.DeploymentStrategyArgs{Type: pulumi.String("Recreate")},
			Selector: metav1.LabelSelectorArgs{MatchLabels: b.labels()},
			Template: corev1.PodTemplateSpecArgs{
				Metadata: metav1.ObjectMetaArgs{Labels: podLabels, Annotations: b.podAnnotations()}, Spec: pod,
			},
		},
	})
	if b.Err != nil {
		return
	}
	rollout := pulumi.Sprintf("%s %s", kube.UID(deployment, deployment.Metadata), revision)
	b.AddRollout(b.settings, b.Namespace, "deployments/"+b.Name, rollout, retryText)
}

func (p *plan) labels() pulumi.StringMap {
	return pulumi.ToStringMap(map[string]string{"app.kubernetes.io/name": "shell-operator", "app.kubernetes.io/instance": p.Name})
}

func (p *plan) annotations(more pulumi.StringMap) pulumi.StringMap {
	all := pulumi.StringMap{kube.OwnerAnnotation: input.String(p.ownerID)}
	maps.Copy(all, more)
	return all
}

func (p *plan) metadata(name string, annotations pulumi.StringMap) metav1.ObjectMetaArgs {
	return metav1.ObjectMetaArgs{
		Name: pulumi.String(name), Namespace: pulumi.String(p.Namespace), Labels: p.labels(), Annotations: p.annotations(annotations),
	}
}
