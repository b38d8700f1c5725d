package provider

import (
	"context"
	"fmt"
	"hash/crc32"
	"net"
	"slices"
	"strings"
	"sync"
	"testing"

	p "github.com/pulumi/pulumi-go-provider"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/common/tokens"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/provider"
	rpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/types/known/emptypb"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/openstackx/pulumi-openstackx/tests/support/fakecloud"
)

const (
	urnPrefix   = "urn:pulumi:prod::infra::"
	upstreamURN = urnPrefix + "example:index:Resource::upstream"
	// unknownValue is how the engine spells a value that a preview does not know.
	unknownValue = "04da6b54-80e4-46f7-96ec-b56ff0331ba9"
)

type object = map[string]any

// An engine stands in for Pulumi's during one Construct, and records what it is sent. The resource monitor of
// pulumi-go-provider's integration server would not do: it refuses hooks and drops a component's outputs.
type engine struct {
	rpc.UnimplementedResourceMonitorServer
	t       *testing.T
	plugin  rpc.ResourceProviderServer
	preview bool

	mu        sync.Mutex
	resources map[string]*rpc.RegisterResourceRequest // by URN
	// registered are the outputs that go into the state, and returned are those that the program gets.
	registered, returned *structpb.Struct
}

// construct runs the real provider's Construct for a program, in a stack that has no resources yet.
func construct(t *testing.T, declared program, preview bool) *engine {
	ctx := t.Context()
	e := &engine{t: t, preview: preview, resources: map[string]*rpc.RegisterResourceRequest{}}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	server := grpc.NewServer()
	rpc.RegisterResourceMonitorServer(server, e)
	rpc.RegisterEngineServer(server, logSink{})
	go func() { _ = server.Serve(listener) }() // it fails only once it is stopped
	t.Cleanup(server.Stop)
	address := listener.Addr().String()
	host, err := provider.NewHostClient(address)
	require.NoError(t, err)
	t.Cleanup(func() { _ = host.Close() })

	plugin, err := New()
	require.NoError(t, err)
	e.plugin, err = p.RawServer(Name, Version, plugin)(host)
	require.NoError(t, err)
	_, err = e.plugin.Configure(ctx, &rpc.ConfigureRequest{AcceptSecrets: true, AcceptResources: true})
	require.NoError(t, err)

	inputs, err := structpb.NewStruct(inputValue(t, &declared.Inputs, preview).(object))
	require.NoError(t, err)
	request := &rpc.ConstructRequest{
		Organization: "acme", Project: "infra", Stack: "prod",
		Type: Name + ":index:" + declared.Type, Name: declared.Name, Inputs: inputs,
		DryRun: preview, Parallel: 16, MonitorEndpoint: address, AcceptsOutputValues: true,
		Config: map[string]string{
			"openstack:authUrl": fakecloud.AuthURL, "openstack:region": "RegionOne", "openstack:tenantName": "admin",
			"openstack:userName": "admin", "openstack:password": "cloud-password",
			"kubernetes:kubeconfig": fakecloud.Kubeconfig,
		},
		ConfigSecretKeys: []string{"openstack:password"},
		Providers:        map[string]string{},
	}
	for _, pkg := range declared.Providers {
		request.Providers[pkg] = urnPrefix + "pulumi:providers:" + pkg + "::explicit::explicit-id"
	}
	response, err := e.plugin.Construct(ctx, request)
	require.NoError(t, err)
	e.returned = response.GetState()
	return e
}

// logSink discards messages, whose wording is not pinned.
type logSink struct{ rpc.UnimplementedEngineServer }

func (logSink) Log(context.Context, *rpc.LogRequest) (*emptypb.Empty, error) {
	return &emptypb.Empty{}, nil
}

func (*engine) GetDeploymentInfo(context.Context, *emptypb.Empty) (*rpc.DeploymentInfo, error) {
	info := &rpc.DeploymentInfo{}
	for feature := range rpc.ResourceMonitorFeature_name {
		info.SupportedFeatures = append(info.SupportedFeatures, rpc.ResourceMonitorFeature(feature))
	}
	return info, nil
}

func (*engine) RegisterResourceHook(context.Context, *rpc.RegisterResourceHookRequest) (*emptypb.Empty, error) {
	return &emptypb.Empty{}, nil
}

func (*engine) RegisterErrorHook(context.Context, *rpc.RegisterErrorHookRequest) (*emptypb.Empty, error) {
	return &emptypb.Empty{}, nil
}

func (e *engine) RegisterResourceOutputs(_ context.Context, request *rpc.RegisterResourceOutputsRequest) (*emptypb.Empty, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.registered = request.GetOutputs()
	return &emptypb.Empty{}, nil
}

func (*engine) Invoke(_ context.Context, request *rpc.ResourceInvokeRequest) (*rpc.ResourceInvokeResponse, error) {
	var result object
	switch request.GetTok() {
	case "openstack:identity/getAuthScope:getAuthScope":
		result = object{"userId": "admin-user-id", "projectId": "own-project-id", "region": "RegionOne"}
	case "pulumi:pulumi:readStackResourceOutputs":
		result = object{"outputs": object{}}
	case "pulumi:pulumi:getResource": // an explicit Kubernetes provider
		settings := object{"kubeconfig": fakecloud.Kubeconfig, "context": "fake"}
		result = object{"urn": request.GetArgs().AsMap()["urn"], "id": "explicit-id", "state": settings}
	default:
		return nil, fmt.Errorf("the test's engine has no function %s", request.GetTok())
	}
	encoded, err := structpb.NewStruct(result)
	return &rpc.ResourceInvokeResponse{Return: encoded}, err
}

func (e *engine) RegisterResource(ctx context.Context, request *rpc.RegisterResourceRequest) (*rpc.RegisterResourceResponse, error) {
	var parentType tokens.Type
	if parent := request.GetParent(); parent != "" {
		parentType = resource.URN(parent).QualifiedType()
	}
	urn := string(resource.NewURN("prod", "infra", parentType, tokens.Type(request.GetType()), request.GetName()))
	if request.GetType() == Name+":index:Memory" {
		fixRandomValue(request.GetName(), request.GetObject().GetFields()["value"])
	}
	// Every child has the hooks for a preview's summary, which are named after the component's URN.
	if hooks := request.GetHooks(); hooks != nil {
		isSummarys := func(name string) bool { return strings.HasPrefix(name, urnPrefix) }
		hooks.AfterCreate, hooks.AfterUpdate = slices.DeleteFunc(hooks.AfterCreate, isSummarys), slices.DeleteFunc(hooks.AfterUpdate, isSummarys)
	}
	e.mu.Lock()
	_, duplicate := e.resources[urn]
	e.resources[urn] = request
	e.mu.Unlock()
	if duplicate {
		return nil, fmt.Errorf("duplicate resource URN %s", urn)
	}

	response := &rpc.RegisterResourceResponse{Urn: urn}
	if request.GetCustom() && !e.preview {
		response.Id = request.GetName() + "-id"
	}
	var err error
	response.Object, err = e.create(ctx, urn, request)
	return response, err
}

// create returns the state of a new resource.
func (e *engine) create(ctx context.Context, urn string, request *rpc.RegisterResourceRequest) (*structpb.Struct, error) {
	switch request.GetType() {
	case Name + ":index:Memory", Name + ":index:FlavorClaims":
		// These need no cloud, and what they decide shapes the other children.
		checked, err := e.plugin.Check(ctx, &rpc.CheckRequest{Urn: urn, News: request.GetObject()})
		if err != nil {
			return nil, err
		}
		if failures := checked.GetFailures(); len(failures) > 0 {
			return nil, fmt.Errorf("invalid inputs: %v", failures)
		}
		created, err := e.plugin.Create(ctx, &rpc.CreateRequest{Urn: urn, Properties: checked.GetInputs(), Preview: e.preview})
		return created.GetProperties(), err
	}
	state := request.GetObject().AsMap()
	if !e.preview {
		addOutputs(request.GetType(), request.GetName(), state)
	}
	return structpb.NewStruct(state)
}

// addOutputs adds to a resource's inputs those outputs that components read.
func addOutputs(token, name string, state object) {
	if metadata, found := state["metadata"].(object); found && strings.HasPrefix(token, "kubernetes:") {
		metadata["uid"] = name + "-uid"
	}
	switch token {
	case "openstack:networking/floatingIp:FloatingIp":
		state["address"] = "203.0.113.10"
	case "openstack:networking/port:Port":
		address := state["fixedIps"].([]any)[0].(object)["ipAddress"]
		if address == nil {
			address = fmt.Sprintf("192.168.0.%d", 10+crc32.ChecksumIEEE([]byte(name))%190)
		}
		state["allFixedIps"] = []any{address}
	case "openstack:compute/keypair:Keypair":
		state["name"] = name + "-autonamed"
	case "openstack:identity/applicationCredential:ApplicationCredential":
		state["secret"] = object{resource.SigKey: resource.SecretSig, "value": name + "-secret"}
	case Name + ":index:OrcCredentials":
		state["secretName"] = name + "-secret"
	case Name + ":index:OrcObject":
		state["openstackId"], state["objectName"] = name+"-openstack-id", name+"-object"
	case Name + ":index:ImageMark":
		state["token"] = name + "-token"
	case Name + ":index:ImageSeries":
		state["failure"] = ""
		state["current"] = object{"name": state["name"], "id": name + "-image-id", "version": "1", "checksum": "sha256:0123"}
	}
}
