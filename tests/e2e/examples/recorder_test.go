package examples

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	rpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/protobuf/types/known/emptypb"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/openstackx/pulumi-openstackx/tests/support/cli"
	"github.com/openstackx/pulumi-openstackx/tests/support/lab"
	"github.com/openstackx/pulumi-openstackx/tests/support/programs"
)

// A recorder takes the plugin's place, and notes what the engine hands it for each component. It answers with outputs
// that spell out where they come from, so that the record also shows how a program passes them on.
type recorder struct {
	rpc.UnimplementedResourceProviderServer
	schemaText string
	schema     lab.Object

	mutex      sync.Mutex
	components lab.Object
}

func attachRecorder(t *testing.T, stack *cli.Stack) *recorder {
	r := &recorder{schemaText: programs.Read(t, lab.Path("schema.json"))}
	require.NoError(t, json.Unmarshal([]byte(r.schemaText), &r.schema))
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	server := grpc.NewServer()
	rpc.RegisterResourceProviderServer(server, r)
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(server.Stop)
	stack.Env = append(stack.Env, fmt.Sprintf("PULUMI_DEBUG_PROVIDERS=openstackx:%d", listener.Addr().(*net.TCPAddr).Port))
	return r
}

// preview returns the components and the stack outputs of the stack's program.
func (r *recorder) preview(t *testing.T, stack *cli.Stack, flags ...string) lab.Object {
	r.components = lab.Object{}
	log := stack.WriteFile("events.json", "")
	command := stack.Command(append([]string{"preview", "--event-log", log}, flags...)...)
	output, err := command.CombinedOutput()
	require.NoError(t, err, "%s", output)

	var outputs lab.Object
	for line := range strings.Lines(programs.Read(t, log)) {
		var event lab.Object
		require.NoError(t, json.Unmarshal([]byte(line), &event))
		if step := event.Object("resOutputsEvent").Object("metadata"); step.String("type") == "pulumi:pulumi:Stack" {
			outputs = step.Object("new").Object("outputs")
		}
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return lab.Object{"components": r.components, "outputs": outputs}
}

func (r *recorder) Construct(ctx context.Context, request *rpc.ConstructRequest) (*rpc.ConstructResponse, error) {
	inputs, dependencies := request.Inputs.AsMap(), lab.Object{}
	// The SDKs fill in the defaults that YAML leaves to the plugin.
	declared := r.schema.Object("resources").Object(request.Type)
	maps.DeleteFunc(inputs, func(input string, value any) bool {
		return reflect.DeepEqual(value, declared.Object("inputProperties").Object(input)["default"])
	})
	for input, on := range request.InputDependencies {
		if len(on.Urns) > 0 {
			dependencies[input] = slices.Compact(slices.Sorted(slices.Values(on.Urns)))
		}
	}
	r.mutex.Lock()
	r.components[request.Name] = lab.Object{
		"type": request.Type, "parent": request.Parent, "protect": request.GetProtect(), "inputs": inputs, "dependencies": dependencies,
	}
	r.mutex.Unlock()

	connection, err := grpc.NewClient(request.MonitorEndpoint, grpc.WithTransportCredentials(insecure.NewCredentials()))
	if err != nil {
		return nil, err
	}
	defer connection.Close()
	registered, err := rpc.NewResourceMonitorClient(connection).RegisterResource(ctx,
		&rpc.RegisterResourceRequest{Type: request.Type, Name: request.Name, Parent: request.Parent})
	if err != nil {
		return nil, err
	}

	// A catalog's outputs are maps by the names of its entries.
	keys := []string{"any"}
	for _, entry := range slices.Concat(lab.Object(inputs).Objects("flavors"), lab.Object(inputs).Objects("images")) {
		keys = append(keys, entry.String("name"))
	}
	state, err := structpb.NewStruct(r.sample(declared, request.Name, keys).(map[string]any))
	return &rpc.ConstructResponse{Urn: registered.Urn, State: state}, err
}

// sample makes a value of a type in the schema. Each text in it is its own path.
func (r *recorder) sample(kind lab.Object, path string, keys []string) any {
	if token, isRef := strings.CutPrefix(kind.String("$ref"), "#/types/"); isRef {
		kind = r.schema.Object("types").Object(token)
	}
	fields := map[string]any{}
	switch {
	case kind["properties"] != nil:
		for name := range kind.Object("properties") {
			fields[name] = r.sample(kind.Object("properties").Object(name), path+"."+name, keys)
		}
	case kind["additionalProperties"] != nil:
		for _, key := range keys {
			fields[key] = r.sample(kind.Object("additionalProperties"), path+"."+key, keys)
		}
	case kind["items"] != nil:
		return []any{r.sample(kind.Object("items"), path+"[0]", keys)}
	default:
		return map[string]any{"string": path, "boolean": true, "integer": 1, "number": 1}[kind.String("type")]
	}
	return fields
}

func (r *recorder) GetSchema(context.Context, *rpc.GetSchemaRequest) (*rpc.GetSchemaResponse, error) {
	return &rpc.GetSchemaResponse{Schema: r.schemaText}, nil
}

func (r *recorder) GetPluginInfo(context.Context, *emptypb.Empty) (*rpc.PluginInfo, error) {
	return &rpc.PluginInfo{Version: r.schema.String("version")}, nil
}

func (*recorder) Attach(context.Context, *rpc.PluginAttach) (*emptypb.Empty, error) {
	return &emptypb.Empty{}, nil
}

func (*recorder) Configure(context.Context, *rpc.ConfigureRequest) (*rpc.ConfigureResponse, error) {
	return &rpc.ConfigureResponse{AcceptSecrets: true, SupportsPreview: true}, nil
}
