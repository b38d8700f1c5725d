package component

import (
	"context"
	"errors"

	p "github.com/pulumi/pulumi-go-provider"
	"github.com/pulumi/pulumi/sdk/v3/go/property"
)

// WithConcealedErrors keeps the secrets among a resource's inputs and state out of its errors. A service may quote
// what it refuses, and the engine both prints an error and stores it in plain text.
func WithConcealedErrors(inner p.Provider) p.Provider {
	outer := inner
	outer.Create = func(ctx context.Context, request p.CreateRequest) (p.CreateResponse, error) {
		response, err := inner.Create(ctx, request)
		return response, conceal(err, response.PartialState, request.Properties)
	}
	outer.Update = func(ctx context.Context, request p.UpdateRequest) (p.UpdateResponse, error) {
		response, err := inner.Update(ctx, request)
		return response, conceal(err, response.PartialState, request.Inputs, request.State)
	}
	outer.Read = func(ctx context.Context, request p.ReadRequest) (p.ReadResponse, error) {
		response, err := inner.Read(ctx, request)
		return response, conceal(err, response.PartialState, request.Inputs, request.Properties)
	}
	outer.Delete = func(ctx context.Context, request p.DeleteRequest) error {
		return conceal(inner.Delete(ctx, request), nil, request.Properties)
	}
	return outer
}

func conceal(err error, partial *p.InitializationFailed, properties ...property.Map) error {
	if err == nil {
		return nil
	}
	secrets := SecretsIn(properties...)
	if partial != nil {
		for i, reason := range partial.Reasons {
			partial.Reasons[i] = secrets.Conceal(reason)
		}
	}
	if concealed := secrets.Conceal(err.Error()); concealed != err.Error() {
		return errors.New(concealed)
	}
	return err
}

// visit calls do for a value and everything in it. What is inside a secret is passed as a secret.
func visit(v property.Value, do func(property.Value)) {
	do(v)
	inside := func(part property.Value) { visit(part.WithSecret(part.Secret() || v.Secret()), do) }
	switch {
	case v.IsArray():
		for _, item := range v.AsArray().All {
			inside(item)
		}
	case v.IsMap():
		for _, entry := range v.AsMap().All {
			inside(entry)
		}
	}
}
