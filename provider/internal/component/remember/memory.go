// Package remember lets a component decide something once, and find it again on later runs.
package remember

import (
	"context"
	"encoding/json"
	"reflect"
	"regexp"
	"slices"

	"github.com/pulumi/pulumi-go-provider/infer"
	"github.com/pulumi/pulumi/sdk/v3/go/property"
)

// Memory keeps a value in the stack's state while its key stays the same. It is a resource because a component cannot
// read the state, while a resource is shown its earlier inputs. Check swaps the value that is offered for the
// remembered one, so previews, secrets and the diff need nothing special.
type Memory struct{}

var (
	_ infer.CustomCheck[MemoryArgs]              = Memory{}
	_ infer.CustomUpdate[MemoryArgs, MemoryArgs] = Memory{}
)

// MemoryArgs are both the inputs and the state.
type MemoryArgs struct {
	// Key is what the value was decided from.
	Key string `pulumi:"key"`
	// Value is taken only with a new key. If it is empty, the earlier key and value stay.
	Value string `pulumi:"value"`
	// Renew takes the value even though the key is the same.
	Renew bool `pulumi:"renew,optional"`
	// RenewIf and Amends are those of a [Decision], the latter as JSON. Check consumes them.
	RenewIf *string `pulumi:"renewIf,optional"`
	Amends  *string `pulumi:"amends,optional"`
	// Narrows is that of a [Decision]. Check consumes it.
	Narrows *bool `pulumi:"narrows,optional"`
	// UsedBy is the ID of what was built from the value. While it stays the same, a change of key can be undone.
	UsedBy *string `pulumi:"usedBy,optional"`
	// EarlierKey and EarlierValue are what UsedBy was built from. Check sets them.
	EarlierKey   *string `pulumi:"earlierKey,optional"`
	EarlierValue *string `pulumi:"earlierValue,optional"`
}

// Check decides between the offered value and the remembered one.
func (Memory) Check(ctx context.Context, request infer.CheckRequest) (infer.CheckResponse[MemoryArgs], error) {
	args, failures, err := infer.DefaultCheck[MemoryArgs](ctx, choose(request.OldInputs, request.NewInputs))
	return infer.CheckResponse[MemoryArgs]{Inputs: args, Failures: failures}, err
}

func choose(remembered, offered property.Map) property.Map {
	chosen := chooseByKey(remembered, offered.Delete("narrows"))
	if _, narrows := offered.GetOk("narrows"); !narrows {
		return chosen
	}
	for _, name := range []string{"value", "earlierValue"} {
		if kept := chosen.Get(name); kept.IsString() {
			chosen = chosen.Set(name, property.WithGoValue(kept, narrow(kept.AsString(), text(offered.Get("value")))))
		}
	}
	return chosen
}

// narrow takes out of each kept list what the offered list of that name lacks. Both texts are JSON objects of lists.
func narrow(kept, offered string) string {
	var lists, current map[string][]string
	if json.Unmarshal([]byte(kept), &lists) != nil || json.Unmarshal([]byte(offered), &current) != nil {
		return kept
	}
	for name, list := range lists {
		if current[name] != nil {
			lists[name] = slices.DeleteFunc(list, func(item string) bool { return !slices.Contains(current[name], item) })
		}
	}
	narrowed, _ := json.Marshal(lists) // it was JSON before
	return string(narrowed)
}

func chooseByKey(remembered, offered property.Map) property.Map {
	mayRenew, _ := regexp.MatchString(text(offered.Get("renewIf")), text(remembered.Get("value")))
	renew := mayRenew && offered.Get("renew").IsBool() && offered.Get("renew").AsBool()
	if condition, partial := text(offered.Get("amends")), offered.Get("value"); condition != "" && text(partial) != "" {
		whole := property.New(amend(text(remembered.Get("key")), text(remembered.Get("value")), condition, text(partial)))
		offered = offered.Set("value", whole.WithSecret(partial.Secret()))
	}
	usedBy := offered.Get("usedBy")
	offered = offered.Delete("renew", "renewIf", "amends", "usedBy", "earlierKey", "earlierValue")
	key, value, kept := offered.Get("key"), offered.Get("value"), remembered.Get("value")
	recall := func(old property.Value) property.Value { return old.WithSecret(old.Secret() || value.Secret()) }
	// The run that took the remembered key ended before it had replaced anything.
	unfinished := text(usedBy) != "" && text(usedBy) == text(remembered.Get("usedBy"))
	switch {
	case text(kept) == "":
		return offered
	case key.IsComputed():
		// Any of the cases below may turn out to apply, and a saved plan must allow for each.
		for _, name := range []string{"value", "usedBy", "earlierKey", "earlierValue"} {
			offered = offered.Set(name, property.New(property.Computed))
		}
		return offered
	case text(key) == text(remembered.Get("key")) && !renew:
		return remembered.Set("key", key).Set("value", recall(kept))
	case unfinished && text(key) == text(remembered.Get("earlierKey")) && !renew:
		return offered.Set("value", recall(remembered.Get("earlierValue")))
	case text(value) == "" && !value.IsComputed():
		return remembered
	case text(usedBy) == "" || renew:
		return offered
	case unfinished:
		return remembered.Set("key", key).Set("value", value)
	}
	return offered.Set("usedBy", usedBy).Set("earlierKey", remembered.Get("key")).Set("earlierValue", kept)
}

// amend completes a partial value as [Decision.Amends] describes, or returns "" if it cannot. All texts are JSON objects.
func amend(rememberedKey, rememberedValue, condition, partial string) string {
	decode := func(text string) (object map[string]any) {
		_ = json.Unmarshal([]byte(text), &object) // an empty memory has no entries
		return object
	}
	key, earlier, value := decode(rememberedKey), decode(rememberedValue), decode(partial)
	for name, required := range decode(condition) {
		if !reflect.DeepEqual(key[name], required) {
			return ""
		}
	}
	for name, entry := range value {
		list, _ := entry.([]any)
		switch {
		case len(list) == 0 && earlier[name] == nil:
			return ""
		case entry == nil:
			value[name] = earlier[name]
		}
	}
	whole, _ := json.Marshal(value) // it was JSON before
	return string(whole)
}

func text(value property.Value) string {
	if !value.IsString() {
		return ""
	}
	return value.AsString()
}

// Create stores the inputs.
func (Memory) Create(_ context.Context, request infer.CreateRequest[MemoryArgs]) (infer.CreateResponse[MemoryArgs], error) {
	return infer.CreateResponse[MemoryArgs]{ID: "memory", Output: request.Inputs}, nil
}

// Update stores the inputs.
func (Memory) Update(_ context.Context, request infer.UpdateRequest[MemoryArgs, MemoryArgs]) (infer.UpdateResponse[MemoryArgs], error) {
	return infer.UpdateResponse[MemoryArgs]{Output: request.Inputs}, nil
}
