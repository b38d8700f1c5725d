package series

import (
	"context"

	p "github.com/pulumi/pulumi-go-provider"
	"github.com/pulumi/pulumi-go-provider/infer"
	"github.com/pulumi/pulumi/sdk/v3/go/property"
)

// raw does what needs the inputs as the engine sends them: infer hands over plain values, without their secrecy.
type raw struct{ infer.InferredResource }

// Check keeps the inputs as the program gave them. infer would write out every omitted one as a zero,
// which buries the real ones in a preview.
func (r raw) Check(ctx context.Context, request p.CheckRequest) (p.CheckResponse, error) {
	given := hideCredentials(property.New(withholdSources(request.Inputs.Delete("resolved", "unknown"))), 0).AsMap()
	request.Inputs = given
	response, err := r.InferredResource.Check(withSecretURLs(ctx, given), request)
	if unknown := response.Inputs.Get("unknown"); unknown.IsArray() {
		given = given.Set("unknown", unknown)
	}
	if resolved := response.Inputs.Get("resolved"); resolved.IsArray() {
		var entries []property.Value
		for _, entry := range resolved.AsArray().All {
			fields := entry.AsMap()
			for key, value := range entry.AsMap().All {
				if value.Equals(property.New("")) || value.Equals(property.New(false)) {
					fields = fields.Delete(key)
				}
			}
			entries = append(entries, property.New(fields))
		}
		given = given.Set("resolved", property.New(entries))
	}
	response.Inputs = given
	return response, err
}

func (r raw) Read(ctx context.Context, request p.ReadRequest) (p.ReadResponse, error) {
	response, err := r.InferredResource.Read(withSecretURLs(ctx, request.Inputs), request)
	response.Inputs = request.Inputs
	return response, err
}

func (r raw) Create(ctx context.Context, request p.CreateRequest) (p.CreateResponse, error) {
	return r.InferredResource.Create(withSecretURLs(ctx, request.Properties), request)
}

func (r raw) Update(ctx context.Context, request p.UpdateRequest) (p.UpdateResponse, error) {
	return r.InferredResource.Update(withSecretURLs(ctx, request.Inputs), request)
}

func (r raw) Diff(ctx context.Context, request p.DiffRequest) (p.DiffResponse, error) {
	return r.InferredResource.Diff(withSecretURLs(ctx, request.Inputs), request)
}
