package live

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	p "github.com/pulumi/pulumi-go-provider"
	"github.com/pulumi/pulumi-go-provider/infer"

	"github.com/openstackx/pulumi-openstackx/provider/internal/openstack/nova"
	"github.com/openstackx/pulumi-openstackx/provider/internal/server"
)

// BastionAccess gives a running server its accounts, and waits until the guest has applied them. The stock resource
// could write the metadata, but would not know whether the guest has acted on it. Deleting this changes nothing.
type BastionAccess struct{}

var (
	_ infer.CustomDiff[AccessArgs, AccessState]   = BastionAccess{}
	_ infer.CustomUpdate[AccessArgs, AccessState] = BastionAccess{}
)

// AccessArgs are the inputs.
type AccessArgs struct {
	Region     string `pulumi:"region,optional"`
	ServerID   string `pulumi:"serverId"`
	SigningKey string `pulumi:"signingKey" provider:"secret"`
	Roster
	// Timeout, in seconds, is for a guest that is booting or has begun to apply the list.
	Timeout int `pulumi:"timeout"`
}

// AccessState is the state.
type AccessState struct {
	AccessArgs
	// Number is that of the latest list, and Published the digest of its items.
	Number    int    `pulumi:"number"`
	Published string `pulumi:"published"`
	// Serving says that this server has confirmed some list.
	Serving bool `pulumi:"serving"`
	// Lingering are those who have lost some access since the last list that was confirmed.
	Lingering []string `pulumi:"lingering"`
	// Failure says why the latest list is unconfirmed. The resource succeeds all the same, so that the run goes on.
	Failure string `pulumi:"failure"`
}

// Diff also looks at the metadata. A run that was killed may have published a list of which the state knows nothing.
func (BastionAccess) Diff(ctx context.Context, request infer.DiffRequest[AccessArgs, AccessState]) (infer.DiffResponse, error) {
	old, now, changes := request.State, request.Inputs, map[string]p.PropertyDiff{}
	for name, differs := range map[string]bool{
		"region": old.Region != now.Region, "serverId": old.ServerID != now.ServerID,
		"signingKey": old.SigningKey != now.SigningKey, "people": !maps.Equal(old.People, now.People),
		"authorities": !slices.Equal(old.Authorities, now.Authorities),
	} {
		if differs {
			changes[name] = p.PropertyDiff{Kind: p.Update, InputDiff: true}
		}
	}
	if old.Failure != "" && old.ServerID == now.ServerID {
		p.GetLogger(ctx).Warning(strings.TrimSpace("the server has not confirmed its accounts, so they are sent again. " + Lingering(old.Lingering)))
	}
	if len(changes) > 0 || old.Failure != "" {
		return infer.DiffResponse{HasChanges: true, DetailedDiff: changes}, nil
	}
	client, err := nova.Connect(ctx, now.Region)
	if err != nil {
		return infer.DiffResponse{}, err
	}
	running, err := client.Server(ctx, now.ServerID)
	altered := running != nil && digest(running.Metadata) != old.Published
	if altered {
		p.GetLogger(ctx).Warning("the list of accounts in the server's metadata is not the one that the stack sent last, so it is sent again")
	}
	return infer.DiffResponse{HasChanges: altered}, err
}

// Create sends the first list.
func (BastionAccess) Create(ctx context.Context, request infer.CreateRequest[AccessArgs]) (infer.CreateResponse[AccessState], error) {
	return infer.CreateResponse[AccessState]{ID: "access", Output: send(ctx, AccessState{}, request.Inputs, request.DryRun)}, nil
}

// Update sends a new list.
func (BastionAccess) Update(ctx context.Context, request infer.UpdateRequest[AccessArgs, AccessState]) (infer.UpdateResponse[AccessState], error) {
	return infer.UpdateResponse[AccessState]{Output: send(ctx, request.State, request.Inputs, request.DryRun)}, nil
}

func send(ctx context.Context, old AccessState, args AccessArgs, dryRun bool) AccessState {
	if old.ServerID != args.ServerID {
		old = AccessState{Number: old.Number}
	}
	state := AccessState{AccessArgs: args, Number: old.Number, Published: old.Published, Serving: old.Serving, Lingering: []string{}}
	if dryRun {
		return state
	}
	// The clock outruns lists that the state has lost, through a kill or a restored backup.
	state.Number = max(old.Number+1, int(time.Now().Unix()))
	items, err := args.items(SigningKey(args.SigningKey), args.ServerID, state.Number)
	if err == nil {
		state.Published = digest(items)
		err = deliver(ctx, state, items)
	}
	if err == nil {
		state.Serving = true
		return state
	}
	state.Failure = strings.TrimSuffix(err.Error(), ".")
	if ctx.Err() != nil {
		state.Failure = "the run was interrupted"
	}
	state.Lingering = append(state.Lingering, server.Sorted(append(old.Losers(args.Roster, SomeDay), old.Lingering...))...)
	return state
}

// Lingering returns the sentence on those whose loss of access is unconfirmed, if there are any.
func Lingering(labels []string) string {
	if len(labels) == 0 {
		return ""
	}
	return "These may still have access that the program has taken away: " + strings.Join(labels, ", ") + ". "
}

func digest(metadata map[string]string) string {
	return fmt.Sprintf("%.8x", sha256.Sum256(fmt.Appendf(nil, "%q", itemsIn(metadata))))
}
