package shelloperator

import (
	"fmt"
	"maps"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/openstackx/pulumi-openstackx/provider/internal/component"
	"github.com/openstackx/pulumi-openstackx/provider/internal/input"
	"github.com/openstackx/pulumi-openstackx/provider/internal/kube"
	"github.com/openstackx/pulumi-openstackx/provider/internal/kube/kubeapi"
	"github.com/openstackx/pulumi-openstackx/provider/shelloperator/access"
)

type object = map[string]any

// A builder registers children in stages, so that the operator starts last and stops first.
type builder struct {
	blueprint
	c *component.Context
	// earlier are the children of the finished stages, and current those of this one.
	earlier, current []pulumi.Resource
	// err is the first failure; nothing is registered after it.
	err error
}

func build(c *component.Context, planned blueprint, outputs *ShellOperator) error {
	settings, err := kube.SettingsOf(c)
	if err != nil {
		return err
	}
	b := &builder{blueprint: planned, c: c}
	b.addLasting(settings)
	b.nextStage()

	b.add(c.Child("account"), object{"apiVersion": "v1", "kind": "ServiceAccount", "metadata": b.metadata(b.Name, b.Namespace)})
	for _, namespace := range slices.Sorted(maps.Keys(b.grants)) {
		b.addRole(namespace)
	}
	files := b.configMap()
	b.add(c.Child("hooks"), files.object)
	secret := b.addSecret()
	b.nextStage()

	// The operator under an old name or in an old namespace must stop before the new one starts.
	b.add(c.Child("operator"), b.deployment(files, secret), pulumi.DeleteBeforeReplace(true))
	b.nextStage()
	b.add(c.Child("metrics"), b.service())
	b.nextStage()

	onceRunning := func(text string) pulumi.StringOutput {
		value := input.Of(text)
		value.Deps = b.earlier
		return value.Output().(pulumi.StringOutput)
	}
	outputs.Namespace, outputs.DeploymentName, outputs.ServiceAccountName = onceRunning(b.Namespace), onceRunning(b.Name), onceRunning(b.Name)
	outputs.MetricsURL = onceRunning(fmt.Sprintf("http://%s.%s.svc:%d/metrics", b.serviceName(), b.Namespace, metricsPort))
	return b.err
}

func (b *builder) nextStage() { b.earlier, b.current = slices.Concat(b.earlier, b.current), nil }

func (b *builder) add(name string, manifest object, options ...pulumi.ResourceOption) {
	if b.err == nil {
		var child *kube.Child
		child, b.err = kube.Register(b.c, name, manifest, append(options, pulumi.DependsOn(b.earlier))...)
		b.current = append(b.current, child)
	}
}

func (b *builder) addOwn(kind, name string, inputs any) {
	if b.err == nil {
		child := &kube.Child{}
		b.err = b.c.RegisterOwn("openstackx:index:"+kind, name, inputs, child)
		b.current = append(b.current, child)
	}
}

// addLasting adds what holds people's custom resources, and so outlives the component.
func (b *builder) addLasting(settings kube.Settings) {
	b.addOwn("ShellOperatorNamespace", b.c.Child("namespace"), struct {
		kube.Settings
		Name string `pulumi:"name"`
	}{settings, b.Namespace})
	for _, definition := range b.definitions {
		b.addOwn("ShellOperatorDefinition", b.c.Child(definition.Metadata.Name), struct {
			kube.Settings
			Name     string `pulumi:"name"`
			Manifest string `pulumi:"manifest"`
			Operator string `pulumi:"operator"`
			Adopt    bool   `pulumi:"adopt"`
			Delete   bool   `pulumi:"deleteOnRemoval"`
		}{settings, definition.Metadata.Name, definition.Manifest, b.Namespace + "/" + b.Name, b.Adopt, b.DeleteCRDs})
	}
}

func (b *builder) addRole(namespace string) {
	const group = "rbac.authorization.k8s.io"
	kind, child := "Role", b.c.Child("in", namespace)
	name := "shell-operator:" + b.Namespace + ":" + b.Name
	metadata := b.metadata(name, namespace)
	if namespace == access.Everywhere {
		kind, child = "ClusterRole", b.c.Child("cluster")
		delete(metadata, "namespace")
	}
	b.add(child, object{"apiVersion": group + "/v1", "kind": kind, "metadata": metadata, "rules": b.grants[namespace]})
	// Whoever is no administrator may bind only a role that exists.
	b.nextStage()
	b.add(child, object{
		"apiVersion": group + "/v1", "kind": kind + "Binding", "metadata": metadata,
		"roleRef":  object{"apiGroup": group, "kind": kind, "name": name},
		"subjects": []object{{"kind": "ServiceAccount", "name": b.Name, "namespace": b.Namespace}},
	})
}

// An envSecret holds the secret variables. Its fields are nil if there are none.
type envSecret struct{ name, uid pulumi.StringInput }

// addSecret makes a new Secret for each content. Its UID restarts the operator, where a digest would give weak
// secrets away to whoever reads the pod.
func (b *builder) addSecret() envSecret {
	values := maps.Clone(b.Env)
	maps.DeleteFunc(values, func(_ string, value input.Value[string]) bool { return !value.Secret })
	if len(values) == 0 || b.err != nil {
		return envSecret{}
	}
	secret := &struct {
		pulumi.CustomResourceState
		Metadata pulumi.MapOutput `pulumi:"metadata"`
	}{}
	// The provider names the object after the child, whose name must therefore suit Kubernetes.
	b.err = b.c.RegisterResource("kubernetes:core/v1:Secret", kubeapi.ObjectName(b.c.Child("env")), input.Encode(object{
		"apiVersion": "v1", "kind": "Secret", "immutable": true, "stringData": values,
		"metadata": object{"namespace": b.Namespace, "labels": b.labels()},
	}), secret, b.c.Parent(), pulumi.Version(kube.PluginVersion), pulumi.DependsOn(b.earlier),
		pulumi.AdditionalSecretOutputs([]string{"data", "stringData"}))
	if b.err != nil {
		return envSecret{}
	}
	b.current = append(b.current, secret)
	field := func(key string) pulumi.StringInput {
		return secret.Metadata.ApplyT(func(metadata map[string]any) string {
			text, _ := metadata[key].(string)
			return text
		}).(pulumi.StringOutput)
	}
	return envSecret{field("name"), field("uid")}
}

func (p blueprint) labels() object {
	return object{"app.kubernetes.io/name": "shell-operator", "app.kubernetes.io/instance": p.Name}
}

func (p blueprint) metadata(name, namespace string) object {
	return object{"name": name, "namespace": namespace, "labels": p.labels()}
}
