package provider

import (
	"context"

	p "github.com/pulumi/pulumi-go-provider"
	"github.com/pulumi/pulumi/sdk/v3/go/property"
)

// unfinishedKey is in the state of a resource whose last Create or Update failed half-way. It is a stored format.
const unfinishedKey = "__unfinished"

// withRetryAfterRefresh keeps a half-made resource due for an update. The engine has its own note of that, but a
// refresh wipes it: a failed migration or a node that never joined would then pass for done, and its dependents go ahead.
func withRetryAfterRefresh(inner p.Provider) p.Provider {
	marked := func(state property.Map, unfinished bool) property.Map {
		if unfinished {
			return state.Set(unfinishedKey, property.New(true))
		}
		return state
	}
	unmarked := func(state property.Map) (property.Map, bool) {
		_, unfinished := state.GetOk(unfinishedKey)
		return state.Delete(unfinishedKey), unfinished
	}

	outer := inner
	outer.Create = func(ctx context.Context, request p.CreateRequest) (p.CreateResponse, error) {
		response, err := inner.Create(ctx, request)
		response.Properties = marked(response.Properties, response.PartialState != nil)
		return response, err
	}
	outer.Update = func(ctx context.Context, request p.UpdateRequest) (p.UpdateResponse, error) {
		request.State, _ = unmarked(request.State)
		response, err := inner.Update(ctx, request)
		response.Properties = marked(response.Properties, response.PartialState != nil)
		return response, err
	}
	outer.Read = func(ctx context.Context, request p.ReadRequest) (p.ReadResponse, error) {
		var unfinished bool
		request.Properties, unfinished = unmarked(request.Properties)
		response, err := inner.Read(ctx, request)
		response.Properties = marked(response.Properties, unfinished && response.ID != "")
		return response, err
	}
	outer.Diff = func(ctx context.Context, request p.DiffRequest) (p.DiffResponse, error) {
		var unfinished bool
		request.State, unfinished = unmarked(request.State)
		response, err := inner.Diff(ctx, request)
		response.HasChanges = response.HasChanges || unfinished
		return response, err
	}
	outer.Delete = func(ctx context.Context, request p.DeleteRequest) error {
		request.Properties, _ = unmarked(request.Properties)
		return inner.Delete(ctx, request)
	}
	return outer
}
