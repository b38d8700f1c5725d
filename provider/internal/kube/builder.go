package kube

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"reflect"
	"strings"

	"github.com/pulumi/pulumi-go-provider/infer"
	"github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes"
	"github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/apiextensions"
	metav1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/meta/v1"
	"github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/utilities"
	"github.com/pulumi/pulumi/sdk/v3/go/common/util/mapper"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/openstackx/pulumi-openstackx/provider/internal/component"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component/input"
)

// A Builder registers a component's children. After the first error it registers nothing more.
type Builder struct {
	Context *component.Context
	Err     error

	survey *Survey
	hooks  *pulumi.ResourceHookBinding
}

// A Constructor is a function of an SDK, such as corev1.NewService.
type Constructor[Args, R any] = func(*pulumi.Context, string, Args, ...pulumi.ResourceOption) (R, error)

// Add registers a child under the component's name followed by this one. It returns nil after an error.
// A Kubernetes object needs an [OwnerAnnotation], and [FixedName] unless a replacement always gets another name.
func Add[Args any, R pulumi.Resource](
	b *Builder, construct Constructor[Args, R], name string, args Args, options ...pulumi.ResourceOption,
) (child R) {
	if _, isObject := reflect.TypeOf(child).Elem().FieldByName("ApiVersion"); isObject {
		options = append(options, b.beforeCreate(name))
	}
	if c := b.Context; b.Err == nil {
		child, b.Err = construct(c.Context, c.Child(name), args, append(options, c.Parent())...)
	}
	return child
}

// AddOwn is [Add] for one of the provider's own resources.
func AddOwn[R infer.CustomResource[Args, State], Args, State any](
	b *Builder, own R, name string, inputs func(*Args) component.Inputs, options ...pulumi.ResourceOption,
) pulumi.Resource {
	child := &pulumi.CustomResourceState{}
	if b.Err == nil {
		b.Err = component.Register(b.Context, own, b.Context.Child(name), inputs, child, options...)
	}
	return child
}

// UID returns an object's UID, which is unknown until the object exists. In a preview, pulumi-kubernetes reports that
// of a dry run, and a saved plan would insist on it.
func UID(object pulumi.CustomResource, metadata metav1.ObjectMetaOutput) pulumi.Output {
	return pulumi.All(object.ID(), metadata.Uid().Elem()).ApplyT(func(both []any) any { return both[1] })
}

// JSON encodes a value that may hold the SDK's plain types, such as corev1.PodSpec, as the Kubernetes API takes it.
func JSON(value any) []byte {
	// Only a missing field could fail either step, and those are ignored.
	fields, _ := mapper.New(&mapper.Opts{IgnoreMissing: true}).EncodeValue(value)
	encoded, _ := json.Marshal(fields)
	return encoded
}

// Digest returns a short hash of a value's [JSON]. If the value holds a password, it must also hold something that
// cannot be guessed.
func Digest(value any) string {
	sum := sha256.Sum256(JSON(value))
	return fmt.Sprintf("%x", sum[:5])
}

// FixedName is the option for an object whose name does not change. With create-before-delete, the old object would
// be pending deletion after a failed run, and going back to its name would collide with it.
var FixedName = pulumi.DeleteBeforeReplace(true)

// NewCustomResource adds the SDK's plugin version, which its own constructor omits. Without it, a custom resource would
// get a second default provider beside that of the built-in kinds.
func NewCustomResource(
	ctx *pulumi.Context, name string, args *apiextensions.CustomResourceArgs, options ...pulumi.ResourceOption,
) (*apiextensions.CustomResource, error) {
	return apiextensions.NewCustomResource(ctx, name, args, utilities.PkgResourceDefaultOpts(options)...)
}

// AddManifest registers an object that was read from a file, the way the SDK's yaml package does: the SDK's argument
// types would drop fields that they do not know. Its values are whatever [input.Encode] takes.
func (b *Builder) AddManifest(name string, object map[string]any, options ...pulumi.ResourceOption) pulumi.Resource {
	options = append(options, b.beforeCreate(name))
	if b.Err != nil {
		return nil
	}
	key := component.ChildKey{Type: typeOf(object), Name: b.Context.Child(name)}
	option, err := b.survey.whenItExists(key, object)
	args := kubernetes.UntypedArgs{}
	for field, value := range input.Encode(object).(pulumi.Map) {
		args[field] = value
	}
	child := &pulumi.CustomResourceState{}
	if c := b.Context; err == nil {
		err = c.RegisterResource(key.Type, key.Name, args, child, utilities.PkgResourceDefaultOpts(append(options, option, c.Parent()))...)
	}
	b.Err = err
	return child
}

func typeOf(object map[string]any) string {
	apiVersion := text(object["apiVersion"])
	if !strings.Contains(apiVersion, "/") {
		apiVersion = "core/" + apiVersion
	}
	return "kubernetes:" + apiVersion + ":" + text(object["kind"])
}
