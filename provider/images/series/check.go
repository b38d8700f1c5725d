package series

import (
	"context"
	"slices"

	p "github.com/pulumi/pulumi-go-provider"
	"github.com/pulumi/pulumi-go-provider/infer"
	"github.com/pulumi/pulumi/sdk/v3/go/property"

	"github.com/openstackx/pulumi-openstackx/provider/internal/problem"
	"github.com/openstackx/pulumi-openstackx/provider/internal/rotation"
)

// Check validates the inputs and resolves each source to a digest. It is the only step before a transfer that asks upstream.
func (r *ImageSeries) Check(ctx context.Context, request infer.CheckRequest) (infer.CheckResponse[Args], error) {
	args, failures, err := infer.DefaultCheck[Args](ctx, request.NewInputs)
	if err != nil || len(failures) > 0 {
		return infer.CheckResponse[Args]{Inputs: args, Failures: failures}, err
	}
	args.Resolved, args.Unknown = nil, nil
	for key, value := range request.NewInputs.AllStable {
		if value.HasComputed() {
			args.Unknown = append(args.Unknown, key)
		}
	}
	for _, mistake := range args.mistakes() {
		failures = append(failures, p.CheckFailure{Property: mistake.Place, Reason: mistake.Message})
	}
	if len(failures) == 0 && !args.Frozen && !slices.Contains(args.Unknown, "versions") {
		args.Resolved = r.resolve(ctx, args, request.OldInputs)
	}
	return infer.CheckResponse[Args]{Inputs: args, Failures: failures}, ctx.Err()
}

func (a Args) mistakes() []problem.Problem {
	var problems problem.List
	for _, key := range a.Unknown {
		problems.Mute(key)
		if key == "transfer" {
			problems.Mute("stores")
		}
	}
	a.spec().Validate(&problems)
	if a.Mark == "" {
		problems.Addf("mark", "is empty; pass the token of an ImageMark")
	}
	if a.Stack == "" {
		problems.Addf("stack", "is empty; pass project/stack")
	}
	if a.KeepVersions != nil && *a.KeepVersions < 1 {
		problems.Addf("keepVersions", "%d is too few: it includes the current version, so the least is 1", *a.KeepVersions)
	}
	if a.OnDelete != "" && a.OnDelete != deleteImages && a.OnDelete != retainImages {
		problems.Addf("onDelete", "%q is not one of delete, retain", a.OnDelete)
	}
	return problems.All()
}

func (r *ImageSeries) resolve(ctx context.Context, args Args, oldInputs property.Map) []Resolved {
	var earlier []rotation.Resolution
	if old := oldInputs.Get("resolved"); old.IsArray() {
		for _, entry := range old.AsArray().All {
			text := func(key string) string {
				if entry.IsMap() && entry.AsMap().Get(key).IsString() {
					return entry.AsMap().Get(key).AsString()
				}
				return ""
			}
			earlier = append(earlier, rotation.Resolution{Checksum: text("checksum"), Fingerprint: text("fingerprint")})
		}
	}
	var resolved []Resolved
	for _, version := range args.spec().Versions {
		resolution := r.resolver.Resolve(ctx, version, earlier)
		if resolution.Problem != "" && (resolution.Checksum != "" || !resolution.Mistake) {
			p.GetLogger(ctx).Warningf("cannot look for a new build of %q, so the current one, if any, stays: %s", args.Name, resolution.Problem)
		}
		resolved = append(resolved, Resolved(resolution))
	}
	if !slices.ContainsFunc(resolved, func(r Resolved) bool { return r != Resolved{} }) {
		return nil
	}
	return resolved
}

// asGiven keeps the inputs in the state as the program gave them. infer would write out every omitted one as a
// zero, which buries the real ones in a preview.
type asGiven struct{ infer.InferredResource }

func (r asGiven) Check(ctx context.Context, request p.CheckRequest) (p.CheckResponse, error) {
	given := hideCredentials(property.New(request.Inputs.Delete("resolved", "unknown")), 0).AsMap()
	request.Inputs = given
	response, err := r.InferredResource.Check(ctx, request)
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

func (r asGiven) Read(ctx context.Context, request p.ReadRequest) (p.ReadResponse, error) {
	response, err := r.InferredResource.Read(ctx, request)
	response.Inputs = request.Inputs
	return response, err
}

// hideCredentials makes a secret of every URL that may hold one, whether or not the program did.
func hideCredentials(value property.Value, depth int) property.Value {
	secret := value.Secret()
	switch {
	case value.IsString():
		secret = secret || rotation.HasCredentials(value.AsString())
	case value.IsArray():
		items := value.AsArray().AsSlice()
		for i, item := range items {
			items[i] = hideCredentials(item, depth+1)
		}
		value = property.WithGoValue(value, items)
	case value.IsMap():
		entries := value.AsMap().AsMap()
		for key, entry := range entries {
			entries[key] = hideCredentials(entry, depth+1)
		}
		value = property.WithGoValue(value, entries)
	}
	// infer mixes up the secrecy of siblings more than three levels down, as in versions[0].properties.key.
	return value.WithSecret(secret || depth == 3 && value.HasSecrets())
}
