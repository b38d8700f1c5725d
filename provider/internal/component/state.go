package component

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/plugin"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/urn"
	"github.com/pulumi/pulumi/sdk/v3/go/common/util/rpcutil"
	rpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/openstackx/pulumi-openstackx/provider/internal/fetch/retry"
)

// StackName returns the stack's fully qualified name.
func (c *Context) StackName() string { return c.Organization() + "/" + c.Project() + "/" + c.Stack() }

// SavedResources returns the outputs of the stack's saved resources, with secrets in the clear. Among them are those
// that the program has dropped. The state is read once for each run of a component, when this update may or may not
// have changed another component's resources yet.
//
// T is a struct that names the outputs that are read. Its fields have the type any, because unrelated resources have
// outputs of the same names.
func SavedResources[T any](c *Context) (map[urn.URN]T, error) {
	if c.state == nil {
		c.state = sync.OnceValues(c.readState)
	}
	resources, err := c.state()
	if err != nil {
		return nil, fmt.Errorf("cannot read the stack's state, which is needed to check that this run deletes nothing by mistake: %w", err)
	}
	fields := reflect.VisibleFields(reflect.TypeFor[T]())
	saved := make(map[urn.URN]T, len(resources))
	for key := range resources {
		var wanted T
		outputs := objectAt(objectAt(resources, key), "outputs")
		for _, field := range fields {
			if output := outputs[resource.PropertyKey(field.Tag.Get("pulumi"))]; !output.IsNull() {
				reflect.ValueOf(&wanted).Elem().FieldByIndex(field.Index).Set(reflect.ValueOf(output.Mappable()))
			}
		}
		saved[urn.URN(key)] = wanted
	}
	return saved, nil
}

// A savedState gives the type and the outputs of each resource, by its URN.
type savedState func() (resource.PropertyMap, error)

// readState asks the engine itself, since the SDK would load every resource that an output refers to.
func (c *Context) readState() (resources resource.PropertyMap, err error) {
	connection, err := grpc.NewClient(c.request.MonitorEndpoint,
		grpc.WithTransportCredentials(insecure.NewCredentials()), rpcutil.GrpcChannelOptions())
	if err != nil {
		return nil, err
	}
	defer connection.Close()
	read := func(stack string) error {
		reply, err := rpc.NewResourceMonitorClient(connection).Invoke(c.Context.Context(), &rpc.ResourceInvokeRequest{
			Tok: "pulumi:pulumi:readStackResourceOutputs", AcceptsByteString: true,
			Args: &structpb.Struct{Fields: map[string]*structpb.Value{"stackName": structpb.NewStringValue(stack)}},
		})
		if err != nil {
			return err
		}
		result, err := plugin.UnmarshalProperties(reply.GetReturn(), plugin.MarshalOptions{})
		resources = objectAt(result, "outputs")
		return err
	}
	policy := retry.Default
	policy.Retries = 3
	err = policy.DoWhile(c.Context.Context(), func(err error) bool { return err != nil }, func() error {
		err := read(c.StackName())
		// A self-managed state store in the old layout knows neither organizations nor projects.
		if err != nil && c.Organization() == "organization" && read(c.Stack()) == nil {
			return nil
		}
		return err
	})
	return resources, err
}

func objectAt(object resource.PropertyMap, key resource.PropertyKey) resource.PropertyMap {
	value, _ := object[key].V.(resource.PropertyMap)
	return value
}

// SavedChildren is [SavedResources] for the component's own children, also those from before a rename with an alias.
// Each is listed under its type and the name that it has in this run.
func SavedChildren[T any](c *Context) (map[ChildKey]T, error) {
	saved, err := SavedResources[T](c)
	return childrenOf(saved, c.Name, append([]urn.URN{c.request.Urn}, c.request.Aliases...)), err
}

// RenamedChildren returns those of the [SavedChildren] that this run gives another URN.
func RenamedChildren[T any](c *Context) (map[ChildKey]T, error) {
	aliases := slices.DeleteFunc(slices.Clone(c.request.Aliases), func(alias urn.URN) bool { return alias == c.request.Urn })
	if len(aliases) == 0 {
		return nil, nil
	}
	saved, err := SavedResources[T](c)
	return childrenOf(saved, c.Name, aliases), err
}

// A ChildKey is a child's type token and logical name.
type ChildKey struct{ Type, Name string }

func childrenOf[T any](saved map[urn.URN]T, name string, selves []urn.URN) map[ChildKey]T {
	children := map[ChildKey]T{}
	for _, self := range slices.DeleteFunc(selves, func(self urn.URN) bool { return !self.IsValid() }) {
		// The engine does not tell a resource's parent. Of the components "a" and "a-b", "a-b-c" belongs to the latter.
		var rivals []urn.URN
		for other := range saved {
			if other.QualifiedType() == self.QualifiedType() && strings.HasPrefix(other.Name(), self.Name()+"-") {
				rivals = append(rivals, other)
			}
		}
		for child, outputs := range saved {
			mayOwn := func(parent urn.URN) bool {
				return strings.HasPrefix(child.Name(), parent.Name()+"-") &&
					string(child.QualifiedType()) == string(parent.QualifiedType())+urn.TypeDelimiter+string(child.Type())
			}
			if mayOwn(self) && !slices.ContainsFunc(rivals, mayOwn) {
				children[ChildKey{string(child.Type()), name + strings.TrimPrefix(child.Name(), self.Name())}] = outputs
			}
		}
	}
	return children
}
