package series

import (
	"cmp"
	"context"
	"net/url"
	"slices"
	"strings"

	p "github.com/pulumi/pulumi-go-provider"
	"github.com/pulumi/pulumi/sdk/v3/go/property"

	"github.com/openstackx/pulumi-openstackx/provider/internal/rotation"
	"github.com/openstackx/pulumi-openstackx/provider/internal/source"
)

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

type secretURLsKey struct{}

// withSecretURLs notes the URLs among the secret inputs, for [conceal].
func withSecretURLs(ctx context.Context, inputs property.Map) context.Context {
	urls := secretURLs(property.New(inputs), false)
	slices.SortFunc(urls, func(a, b string) int { return cmp.Compare(len(b), len(a)) }) // one may begin with another
	return context.WithValue(ctx, secretURLsKey{}, urls)
}

func secretURLs(value property.Value, secret bool) (urls []string) {
	secret = secret || value.Secret()
	switch {
	case value.IsString() && secret && source.IsURL(value.AsString()):
		return []string{source.Redact(value.AsString())}
	case value.IsArray():
		for _, item := range value.AsArray().All {
			urls = append(urls, secretURLs(item, secret)...)
		}
	case value.IsMap():
		for _, entry := range value.AsMap().All {
			urls = append(urls, secretURLs(entry, secret)...)
		}
	}
	return urls
}

// conceal takes the paths of secret URLs out of a text. No message has a password or a query, but some
// object stores put their token in the path.
func conceal(ctx context.Context, text string) string {
	urls, _ := ctx.Value(secretURLsKey{}).([]string)
	for _, address := range urls {
		if parsed, err := url.Parse(address); err == nil && len(parsed.Path) > 1 {
			text = strings.ReplaceAll(text, address, parsed.Scheme+"://"+parsed.Host+"/[secret]")
		}
	}
	return text
}

// discreetLog is the engine's log, behind [conceal].
type discreetLog struct{ ctx context.Context }

func (l discreetLog) Info(text string)       { p.GetLogger(l.ctx).Info(conceal(l.ctx, text)) }
func (l discreetLog) Warning(text string)    { p.GetLogger(l.ctx).Warning(conceal(l.ctx, text)) }
func (l discreetLog) InfoStatus(text string) { p.GetLogger(l.ctx).InfoStatus(conceal(l.ctx, text)) }
