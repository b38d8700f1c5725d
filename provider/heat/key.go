package heat

import (
	"context"

	"github.com/pulumi/pulumi-go-provider/infer"

	"github.com/openstackx/pulumi-openstackx/provider/internal/kube"
)

const (
	// keyRole ends the name of the Secret with the encryption key, and keyEntry is the key's entry there.
	keyRole  = "encryption-key"
	keyEntry = "auth_encryption_key"
)

// HeatKey keeps the encryption key in a Secret that is never deleted, like the database that it is for.
// pulumi-kubernetes would refuse to create a Secret that it had retained.
type HeatKey struct{}

var (
	_ infer.CustomUpdate[KeyArgs, KeyState] = HeatKey{}
	_ infer.CustomRead[KeyArgs, KeyState]   = HeatKey{}
)

// KeyArgs are a HeatKey's inputs.
type KeyArgs struct {
	kube.Connection
	Namespace string `pulumi:"namespace"`
	Name      string `pulumi:"name"`
	Key       string `pulumi:"key" provider:"secret"`
	// Database is a [databaseID], for the next run's plan.
	Database string `pulumi:"database"`
}

// KeyState is a HeatKey's state.
type KeyState struct {
	KeyArgs
	ClusterID string `pulumi:"clusterId"`
}

func secretRef(namespace, name string) kube.Ref {
	return kube.Ref{APIVersion: "v1", Resource: "secrets", Namespace: namespace, Name: name}
}

// readEntry returns "" if the Secret or the entry is missing.
func readEntry(ctx context.Context, client *kube.Client, ref kube.Ref, entry string) (string, error) {
	secret, err := kube.Get[struct{ Data map[string][]byte }](ctx, client, ref)
	if secret == nil {
		return "", err
	}
	return string(secret.Data[entry]), nil
}

// store keeps an earlier key beside the new one, because backups or another database may still need it.
func (k KeyArgs) store(ctx context.Context, dryRun bool) (KeyState, error) {
	if dryRun {
		return KeyState{KeyArgs: k}, nil
	}
	client, clusterID, err := k.Open(ctx)
	if err != nil {
		return KeyState{}, err
	}
	ref := secretRef(k.Namespace, k.Name)
	earlier, err := readEntry(ctx, client, ref, keyEntry)
	data := map[string][]byte{keyEntry: []byte(k.Key)}
	switch {
	case err != nil, earlier == k.Key:
	case earlier == "":
		err = client.Apply(ctx, ref, object{"apiVersion": "v1", "kind": "Secret", "metadata": object{"name": k.Name}, "data": data})
	default:
		data["earlier-"+randomHex()[:8]] = []byte(earlier)
		err = client.Patch(ctx, ref, object{"data": data})
	}
	return KeyState{k, clusterID}, err
}

// Create stores the key.
func (HeatKey) Create(ctx context.Context, req infer.CreateRequest[KeyArgs]) (infer.CreateResponse[KeyState], error) {
	state, err := req.Inputs.store(ctx, req.DryRun)
	return infer.CreateResponse[KeyState]{ID: "key", Output: state}, err
}

// Update stores the key, and leaves a Secret of the previous name alone.
func (HeatKey) Update(ctx context.Context, req infer.UpdateRequest[KeyArgs, KeyState]) (infer.UpdateResponse[KeyState], error) {
	state, err := req.Inputs.store(ctx, req.DryRun)
	return infer.UpdateResponse[KeyState]{Output: state}, err
}

// Read detects a Secret that has lost the key. The resource stays in the state, which has the only record of the database.
func (HeatKey) Read(ctx context.Context, req infer.ReadRequest[KeyArgs, KeyState]) (infer.ReadResponse[KeyArgs, KeyState], error) {
	response := infer.ReadResponse[KeyArgs, KeyState](req)
	client, err := req.State.Reopen(ctx, req.State.ClusterID)
	if err != nil {
		return response, err
	}
	stored, err := readEntry(ctx, client, secretRef(req.State.Namespace, req.State.Name), keyEntry)
	if err == nil && stored != req.State.Key {
		response.Inputs.Key, response.State.Key = "", ""
	}
	return response, err
}
