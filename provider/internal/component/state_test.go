package component

import (
	"context"
	"errors"
	"net"
	"sync/atomic"
	"testing"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/urn"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	rpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/openstackx/pulumi-openstackx/provider/internal/fetch/retry"
)

// A stateStore is an engine that fails three calls, and then finds the stack's state under one name only.
type stateStore struct {
	rpc.UnimplementedResourceMonitorServer
	stackName string
	calls     atomic.Int32
}

func (s *stateStore) Invoke(_ context.Context, call *rpc.ResourceInvokeRequest) (*rpc.ResourceInvokeResponse, error) {
	if s.calls.Add(1) <= 3 {
		return nil, errors.New("the bucket is busy")
	}
	if call.GetArgs().AsMap()["stackName"] != s.stackName {
		return nil, errors.New("unknown stack")
	}
	type object = map[string]any
	secret := object{resource.SigKey: resource.SecretSig, "value": "hidden"}
	reply, err := structpb.NewStruct(object{"outputs": object{
		"one": object{"outputs": object{"name": "a", "keys": []any{secret}}}, "two": object{},
	}})
	return &rpc.ResourceInvokeResponse{Return: reply}, err
}

func (s *stateStore) serve(t *testing.T) *Context {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	server := grpc.NewServer()
	rpc.RegisterResourceMonitorServer(server, s)
	go func() { _ = server.Serve(listener) }() // it fails only once it is stopped
	t.Cleanup(server.Stop)
	program, err := pulumi.NewContext(t.Context(), pulumi.RunInfo{Organization: "organization", Project: "p", Stack: "s"})
	require.NoError(t, err)
	c := &Context{Context: program}
	c.request.MonitorEndpoint = listener.Addr().String()
	return c
}

func TestTheStateIsReadOnceThroughAnOutage(t *testing.T) {
	usual := retry.Default
	retry.Default.FirstWait, retry.Default.LongestWait = time.Millisecond, time.Millisecond
	defer func() { retry.Default = usual }()
	type named struct {
		Name any `pulumi:"name"`
	}
	type keyed struct {
		Keys any `pulumi:"keys"`
	}
	for _, stackName := range []string{"organization/p/s", "s"} {
		store := &stateStore{stackName: stackName}
		c := store.serve(t)
		names, err := SavedResources[named](c)
		require.NoError(t, err)
		assert.Equal(t, map[urn.URN]named{"one": {"a"}, "two": {}}, names)

		calls := store.calls.Load()
		keys, err := SavedResources[keyed](c)
		require.NoError(t, err)
		assert.Equal(t, keyed{[]any{"hidden"}}, keys["one"])
		assert.Equal(t, calls, store.calls.Load())
	}

	_, err := SavedResources[named]((&stateStore{stackName: "another"}).serve(t))
	assert.ErrorContains(t, err, "cannot read the stack's state")
}

func TestAComponentFindsItsOwnChildren(t *testing.T) {
	const in = "urn:pulumi:s::p::"
	saved := map[urn.URN]int{
		in + "x:i:C::a": 0, in + "x:i:C$x:i:R::a-one": 1,
		in + "x:i:C::a-b": 0, in + "x:i:C$x:i:R::a-b-one": 2,
		in + "y:i:P$x:i:C::a": 0, in + "y:i:P$x:i:C$x:i:R::a-two": 3,
		in + "x:i:R::a-three": 4,
	}
	assert.Equal(t, map[ChildKey]int{{"x:i:R", "a-one"}: 1}, childrenOf(saved, "a", []urn.URN{in + "x:i:C::a"}))
	assert.Equal(t, map[ChildKey]int{{"x:i:R", "a-two"}: 3}, childrenOf(saved, "a", []urn.URN{in + "y:i:P$x:i:C::a"}))
	assert.Equal(t, map[ChildKey]int{{"x:i:R", "new-one"}: 2}, childrenOf(saved, "new", []urn.URN{in + "x:i:C::new", in + "x:i:C::a-b"}))
}
