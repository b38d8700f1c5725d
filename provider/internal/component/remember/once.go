package remember

import (
	"encoding/json"
	"fmt"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/internals"

	"github.com/openstackx/pulumi-openstackx/provider/internal/component"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component/input"
)

// A Key is what a decision was made from. A release that spells a key differently makes every stack decide again.
type Key map[string]any

// A Decision is something that a component decides once.
type Decision[T any] struct {
	// Name is the child's, after the component's.
	Name string
	Key  input.Value[Key]
	// Fresh is what would be decided today. It is absent if that failed, which matters only if nothing is remembered.
	Fresh input.Value[T]
	// Random says that Fresh differs from run to run. A preview then offers it as unknown, so that a saved plan holds.
	Random bool
	// Renew decides again although the key is the same.
	Renew bool
	// RenewIf is a regular expression. If set, Renew counts only where it matches the JSON of the remembered value.
	RenewIf string
	// Amends, if set, says that Fresh is a map of lists with gaps. A nil list takes the remembered entry, and an empty
	// one empties it. Fresh counts as absent unless each such entry is remembered, under a key that has these fields.
	Amends Key
	// Narrows says that Fresh is a map of lists of texts. A remembered list then loses, for good, what its fresh one
	// lacks, unless that is nil. It gains nothing while the key stays.
	Narrows bool
	// UsedBy is the ID of the server that a new decision replaces, if it exists. A decision is saved before the run
	// has come that far; until that server has gone, going back to its key brings its value back.
	UsedBy string
	// Options are the child's.
	Options []pulumi.ResourceOption
}

type memoryState struct {
	pulumi.CustomResourceState
	Key   pulumi.StringOutput `pulumi:"key"`
	Value pulumi.StringOutput `pulumi:"value"`
}

// Once returns what was decided under the key: in an earlier run, or else now. The result is absent if neither.
// T is stored as JSON, so its field names are a compatibility promise.
//
// Once is for a component's plan step, after Context.Cloud. In a run that has problems it only recalls.
// The result has none of the inputs' dependencies, so that replacing their source replaces nothing built on it.
func Once[T any](c *component.Context, decision Decision[T]) input.Value[T] {
	decided, err := once(c, decision)
	if err != nil {
		c.Problems.Add("", fmt.Errorf("cannot keep %s in the stack's state: %w", c.Child(decision.Name), err))
		return input.Unknown[T]()
	}
	return decided
}

func once[T any](c *component.Context, decision Decision[T]) (decided input.Value[T], err error) {
	fresh, recallOnly := decision.Fresh, c.Problems.Len() > 0
	fresh.Deps = nil
	if decision.Random && c.DryRun() {
		fresh.V, fresh.Unknown = *new(T), true
	}
	// Outside a preview, only an input that was refused is unknown.
	if decision.Key.Unknown && (recallOnly || !c.DryRun()) {
		return input.Unknown[T](), nil
	}
	key, err := encode(decision.Key)
	if err != nil {
		return decided, err
	}
	offer := input.Of("")
	if fresh.Set && !recallOnly && (c.DryRun() || !fresh.Unknown) {
		offer, err = encode(fresh)
		if err != nil {
			return decided, err
		}
	}
	offer.Secret = fresh.Secret
	amends, err := encode(input.Derive(decision.Amends, decision.Key))
	if err != nil {
		return decided, err
	}
	amends.Set = decision.Amends != nil

	var memory memoryState
	err = component.Register(c, Memory{}, c.Child(decision.Name), func(a *MemoryArgs) component.Inputs {
		return component.Inputs{
			&a.Key: key, &a.Value: offer, &a.Renew: decision.Renew, &a.RenewIf: input.NonZero(decision.RenewIf),
			&a.Amends: amends, &a.Narrows: input.NonZero(decision.Narrows), &a.UsedBy: input.NonZero(decision.UsedBy),
		}
	}, &memory, decision.Options...)
	if err != nil {
		return decided, err
	}
	storedKey, err := internals.UnsafeAwaitOutput(c.Context.Context(), memory.Key)
	if err != nil {
		return decided, err
	}
	stored, err := internals.UnsafeAwaitOutput(c.Context.Context(), memory.Value)
	if err != nil {
		return decided, err
	}
	text, _ := stored.Value.(string)
	offered := offer.Unknown || offer.V != ""
	// A saved plan compares dependencies too, so an unknown result has the same as a known one.
	decided.Meta = input.Meta{Set: true, Secret: stored.Secret || fresh.Secret, Deps: []pulumi.Resource{&memory}}
	switch {
	case !stored.Known || key.Unknown:
		decided.Unknown = true
		return decided, nil
	case amends.Set && (text == "" || storedKey.Value != key.V):
		return input.Value[T]{}, nil
	case text == "", !offered && (storedKey.Value != key.V || decision.Renew):
		return fresh, nil
	}
	return decided, json.Unmarshal([]byte(text), &decided.V)
}

func encode[T any](value input.Value[T]) (input.Value[string], error) {
	text, err := json.Marshal(value.V)
	encoded := input.Derive(string(text), value)
	encoded.Deps = nil
	return encoded, err
}
