package series

import (
	"context"
	"errors"
	"fmt"
	"slices"

	p "github.com/pulumi/pulumi-go-provider"
	"github.com/pulumi/pulumi-go-provider/infer"
	"github.com/pulumi/pulumi/sdk/v3/go/property"

	"github.com/openstackx/pulumi-openstackx/provider/internal/component"
	"github.com/openstackx/pulumi-openstackx/provider/internal/fetch"
	"github.com/openstackx/pulumi-openstackx/provider/internal/fetch/transfer"
)

// withRawInputs handles the inputs as the engine sends them. infer hands over plain values, without their secrecy.
type withRawInputs struct{ infer.InferredResource }

func (r withRawInputs) Read(ctx context.Context, request p.ReadRequest) (p.ReadResponse, error) {
	ctx = withSecrets(ctx, request.Inputs)
	response, err := r.InferredResource.Read(ctx, request)
	response.Inputs, response.Properties = request.Inputs, hideEchoes(request.Inputs, response.Properties)
	return response, concealError(ctx, err)
}

func (r withRawInputs) Create(ctx context.Context, request p.CreateRequest) (p.CreateResponse, error) {
	ctx, request.Properties = withSecrets(ctx, request.Properties), withUnknown(request.Properties)
	response, err := r.InferredResource.Create(ctx, request)
	response.Properties = hideEchoes(request.Properties, response.Properties)
	return response, concealError(ctx, err)
}

func (r withRawInputs) Update(ctx context.Context, request p.UpdateRequest) (p.UpdateResponse, error) {
	ctx, request.Inputs = withSecrets(ctx, request.Inputs, request.State), withUnknown(request.Inputs)
	response, err := r.InferredResource.Update(ctx, request)
	response.Properties = hideEchoes(request.Inputs, response.Properties)
	return response, concealError(ctx, err)
}

func (r withRawInputs) Diff(ctx context.Context, request p.DiffRequest) (p.DiffResponse, error) {
	request.Inputs = withUnknown(request.Inputs)
	return r.InferredResource.Diff(withSecrets(ctx, request.Inputs, request.State), request)
}

func (r withRawInputs) Delete(ctx context.Context, request p.DeleteRequest) error {
	ctx = withSecrets(ctx, request.Properties)
	return concealError(ctx, r.InferredResource.Delete(ctx, request))
}

// secretBuilds returns the labels, dates and digests that are secrets. They come back from Glance as plain text.
func secretBuilds(inputs property.Map) (texts []string) {
	for _, key := range []string{"pinVersion", "rejectVersions"} {
		texts = append(texts, component.SecretTexts(inputs.Get(key))...)
	}
	versions := inputs.Get("versions")
	if !versions.IsArray() {
		return texts
	}
	for _, v := range versions.AsArray().All {
		if !v.IsMap() {
			continue
		}
		texts = slices.Concat(texts, component.SecretTexts(v.AsMap().Get("version")), component.SecretTexts(v.AsMap().Get("buildDate")))
		for _, checksum := range component.SecretTexts(v.AsMap().Get("checksum")) {
			if digest, err := transfer.ParseDigest(checksum); err == nil {
				texts = append(texts, digest.Hex, digest.Hex[:shortDigest])
			}
		}
	}
	return texts
}

// hideEchoes makes a secret of each output that repeats a secret input under another name.
func hideEchoes(inputs, outputs property.Map) property.Map {
	builds := len(secretBuilds(inputs)) > 0
	for key, secret := range map[string]bool{"current": builds, "images": builds, "projectIds": inputs.Get("projects").HasSecrets()} {
		if value, set := outputs.GetOk(key); set && secret {
			outputs = outputs.Set(key, value.WithSecret(true))
		}
	}
	return outputs
}

// hideCredentials makes a secret of every URL with a credential, also of one that is the value of a property.
func hideCredentials(value property.Value, depth int) property.Value {
	secret := value.Secret()
	switch {
	case value.IsString():
		secret = secret || fetch.HasCredentials(value.AsString())
	case value.IsArray():
		items := value.AsArray().AsSlice()
		for i, item := range items {
			items[i] = hideCredentials(item, depth+1)
		}
		value = property.WithGoValue(value, property.NewArray(items))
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

type secretsKey struct{}

// secrets are the secret inputs that a message may quote.
type secrets struct {
	fetch.Secrets
	// fields are those of Glance whose values are secret. They are too common as words to be concealed in a text.
	fields []string
}

// withSecrets notes the secrets among inputs and state, for [conceal].
func withSecrets(ctx context.Context, all ...property.Map) context.Context {
	found := secrets{Secrets: component.SecretsIn(all...)}
	for _, inputs := range all {
		for _, word := range append(secretBuilds(inputs), component.SecretTexts(inputs.Get("projects"))...) {
			found.AddWord(word)
		}
		for field, name := range map[string]string{"visibility": "visibility", "min_disk": "minDisk", "min_ram": "minRam", "protected": "protected"} {
			if inputs.Get(name).Secret() {
				found.fields = append(found.fields, field)
			}
		}
	}
	return context.WithValue(ctx, secretsKey{}, found)
}

func isSecretField(ctx context.Context, field string) bool {
	found, _ := ctx.Value(secretsKey{}).(secrets)
	return slices.Contains(found.fields, field)
}

// conceal takes the secrets out of a text.
func conceal(ctx context.Context, text string) string {
	found, _ := ctx.Value(secretsKey{}).(secrets)
	return found.Conceal(text)
}

// concealError adds short labels and projects to what [component.WithConcealedErrors] takes out of every resource's errors.
func concealError(ctx context.Context, err error) error {
	if err != nil && conceal(ctx, err.Error()) != err.Error() {
		return errors.New(conceal(ctx, err.Error()))
	}
	return err
}

func infof(ctx context.Context, format string, args ...any) {
	p.GetLogger(ctx).Info(conceal(ctx, fmt.Sprintf(format, args...)))
}

func warnf(ctx context.Context, format string, args ...any) {
	p.GetLogger(ctx).Warning(conceal(ctx, fmt.Sprintf(format, args...)))
}

// status replaces the resource's previous status line.
func status(ctx context.Context, text string) { p.GetLogger(ctx).InfoStatus(conceal(ctx, text)) }
