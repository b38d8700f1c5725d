package kube

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"regexp"

	corev1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/core/v1"
	metav1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/meta/v1"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	apimeta "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/openstackx/pulumi-openstackx/provider/internal/component"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component/input"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component/remember"
)

// MaxDataBytes is the most that a Secret or ConfigMap holds.
const MaxDataBytes = 1 << 20

// An Immutable describes a Secret or ConfigMap that gets a new name whenever its content changes. The pods that use
// it therefore roll, and the old pods keep their content until the run has succeeded.
type Immutable struct {
	// Child is the name after the component's, and Prefix starts the name in the cluster.
	Child, Prefix       string
	Namespace           input.Value[string]
	Labels, Annotations pulumi.StringMapInput
	DependsOn           pulumi.ResourceOption
}

// AddSecret registers a Secret, and returns it and its name in the cluster.
func (b *Builder) AddSecret(i Immutable, entries input.Value[map[string]string]) (pulumi.Resource, input.Value[string]) {
	data := Base64(entries)
	name, options := b.immutableName(i, input.Derive(map[string]map[string]string{"data": data.V}, data))
	args := &corev1.SecretArgs{Metadata: i.metadata(name), Immutable: pulumi.Bool(true), Data: input.StringMap(data)}
	return Add(b, corev1.NewSecret, i.Child, args, options...), name
}

// AddConfigMap registers a ConfigMap, and returns it and its name in the cluster. binaryData is in base64.
func (b *Builder) AddConfigMap(i Immutable, data, binaryData map[string]string) (pulumi.Resource, input.Value[string]) {
	name, options := b.immutableName(i, input.Of(map[string]map[string]string{"data": data, "binaryData": binaryData}))
	args := &corev1.ConfigMapArgs{Metadata: i.metadata(name), Immutable: pulumi.Bool(true)}
	if len(data) > 0 {
		args.Data = pulumi.ToStringMap(data)
	}
	if len(binaryData) > 0 {
		args.BinaryData = pulumi.ToStringMap(binaryData)
	}
	return Add(b, corev1.NewConfigMap, i.Child, args, options...), name
}

func (i Immutable) metadata(name input.Value[string]) metav1.ObjectMetaArgs {
	if i.Annotations == nil {
		// The random name is as good as an owner's ID.
		i.Annotations = pulumi.StringMap{OwnerAnnotation: input.String(name)}
	}
	return metav1.ObjectMetaArgs{
		Name: input.StringPtr(name), Namespace: input.StringPtr(i.Namespace), Labels: i.Labels, Annotations: i.Annotations,
	}
}

// immutableName ends in a random suffix. A digest would reveal weak secrets, and after a failed run, going back to the
// earlier content would collide with its object, which is still pending deletion. A stack's settings can turn Pulumi's
// auto-naming off.
func (b *Builder) immutableName(
	i Immutable, content input.Value[map[string]map[string]string],
) (name input.Value[string], options []pulumi.ResourceOption) {
	if b.Err != nil {
		return input.Unknown[string](), nil
	}
	encoded, _ := json.Marshal(content.V)
	key := remember.Key{"namespace": i.Namespace.V, "stem": i.Prefix, "sha256": fmt.Sprintf("%x", sha256.Sum256(encoded))}
	var suffix [4]byte
	rand.Read(suffix[:])
	fresh := fmt.Sprintf("%s-%x", i.Prefix, suffix)
	name = remember.Once(b.Context, remember.Decision[string]{
		Name: i.Child + "-name", Key: input.Derive(key, i.Namespace, content), Fresh: input.Of(fresh), Random: true,
	})
	name.Secret = false
	b.Err = b.Context.Problems.Err()

	// A protected component must still accept a new configuration.
	options = []pulumi.ResourceOption{i.DependsOn, pulumi.Protect(false)}
	if name.Known() && name.V != fresh {
		// With --replace or another provider, the object is replaced under the same name. Deleting the old one
		// afterwards would delete the new one.
		options = append(options, FixedName)
	}
	return name, options
}

var immutableSuffix = regexp.MustCompile(`-[0-9a-f]{8}$`)

// checkRename refuses an alias while a failed run has left an [Immutable] pending deletion: the engine would then write a
// state that it cannot read. It hides such resources from a component, so this looks for them in the cluster.
func (s Settings) checkRename(c *component.Context) error {
	children, err := component.RenamedChildren[savedChild](c)
	if len(children) == 0 || s.Kubeconfig.Unknown {
		return err
	}
	client, err := s.Client()
	if err != nil {
		return nil // checkCluster has dealt with it
	}
	ctx, cancel := LookContext(c)
	defer cancel()
	resources := map[string]string{"kubernetes:core/v1:ConfigMap": "configmaps", "kubernetes:core/v1:Secret": "secrets"}
	for key, child := range children {
		name := child.metadata("name")
		if resources[key.Type] == "" || !immutableSuffix.MatchString(name) {
			continue
		}
		ref := Ref{APIVersion: "v1", Resource: resources[key.Type], Namespace: child.metadata("namespace")}
		objects, err := List[apimeta.PartialObjectMetadata](ctx, client, ref, "")
		if err != nil && !c.DryRun() {
			return err
		}
		for _, other := range objects {
			if other.Name != name && immutableSuffix.ReplaceAllString(other.Name, "-") == immutableSuffix.ReplaceAllString(name, "-") {
				ref.Name = other.Name
				return fmt.Errorf("an earlier run ended before it had deleted %s, and a rename would now corrupt the stack's state. "+
					"Run `pulumi up` under the earlier name first; if the object outlasts that, delete it", ref)
			}
		}
	}
	return nil
}

// Base64 returns the `data` of a Secret with these entries.
func Base64(entries input.Value[map[string]string]) input.Value[map[string]string] {
	data := map[string]string{}
	for name, text := range entries.V {
		data[name] = base64.StdEncoding.EncodeToString([]byte(text))
	}
	encoded := input.Derive(data, entries)
	encoded.Secret = true
	return encoded
}
