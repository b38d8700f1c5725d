package component

import (
	"github.com/pulumi/pulumi/sdk/v3/go/property"

	"github.com/openstackx/pulumi-openstackx/provider/internal/fetch"
)

// SecretTexts returns the secret strings in a value, at any depth.
func SecretTexts(value property.Value) (texts []string) {
	visit(value, func(v property.Value) {
		if v.Secret() && v.IsString() {
			texts = append(texts, v.AsString())
		}
	})
	return texts
}

// SecretsIn collects the secrets among a resource's inputs and state.
func SecretsIn(properties ...property.Map) (secrets fetch.Secrets) {
	for _, values := range properties {
		for _, text := range SecretTexts(property.New(values)) {
			secrets.Add(text)
		}
	}
	return secrets
}
