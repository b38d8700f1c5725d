package shelloperator

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/openstackx/pulumi-openstackx/provider/internal/kube"
)

// A schema has what decides which fields the API server keeps.
type schema struct {
	Properties map[string]schema
	Items      *schema
	// AdditionalProperties is a schema or a boolean.
	AdditionalProperties any
	KeepsUnknown         bool `json:"x-kubernetes-preserve-unknown-fields"`
	IsObject             bool `json:"x-kubernetes-embedded-resource"`
}

type crdSpec struct {
	Group      string
	Names      struct{ Plural string }
	Conversion struct{ Strategy string }
	Versions   []crdVersion
}

type crdVersion struct {
	Name            string
	Served, Storage bool
	Schema          struct{ OpenAPIV3Schema schema }
}

// A lostField is one that objects have and a new schema lacks.
type lostField struct {
	path    string
	holders []string
}

func (f lostField) objects() string {
	if len(f.holders) == 1 {
		return f.holders[0]
	}
	return fmt.Sprintf("%d objects, such as %s", len(f.holders), f.holders[0])
}

// lostFields returns what applying the manifest would cost. The API server drops a field that its schema lacks at an
// object's next write, without a word.
func lostFields(ctx context.Context, client *kube.Client, manifest string, live *liveCRD) (lost []lostField, err error) {
	var before crdSpec
	var after struct{ Spec crdSpec }
	if err := cmp.Or(json.Unmarshal(live.Spec, &before), json.Unmarshal([]byte(manifest), &after)); err != nil {
		return nil, err
	}
	if reflect.DeepEqual(before.Versions, after.Spec.Versions) {
		return nil, nil
	}
	holders := map[string][]string{}
	for _, old := range before.Versions {
		if !old.Served {
			continue
		}
		ref := kube.Ref{APIVersion: before.Group + "/" + old.Name, Resource: before.Names.Plural}
		objects, err := kube.List[unstructured.Unstructured](ctx, client, ref, "")
		if err != nil {
			return nil, err
		}
		for _, version := range after.Spec.Versions {
			// Without a webhook, an object is stored as it is under the storage version's schema.
			if version.Name != old.Name && (!version.Storage || after.Spec.Conversion.Strategy == "Webhook") {
				continue
			}
			root := version.Schema.OpenAPIV3Schema
			root.IsObject = true
			for _, object := range objects {
				root.prune(object.Object, "", func(field string) {
					holders[field] = append(holders[field], path.Join(object.GetNamespace(), object.GetName()))
				})
			}
		}
	}
	for _, field := range slices.Sorted(maps.Keys(holders)) {
		lost = append(lost, lostField{field, slices.Compact(slices.Sorted(slices.Values(holders[field])))})
	}
	return lost, nil
}

// prune calls drop with the path of each field of a value that the API server would remove.
func (s schema) prune(value any, at string, drop func(string)) {
	switch value := value.(type) {
	case []any:
		items := *cmp.Or(s.Items, &schema{})
		items.KeepsUnknown = items.KeepsUnknown || s.KeepsUnknown
		for _, item := range value {
			items.prune(item, at+"[]", drop)
		}
	case map[string]any:
		for name, entry := range value {
			field := strings.TrimPrefix(at+"."+name, ".")
			declared, isDeclared := s.Properties[name]
			switch {
			case s.IsObject && slices.Contains([]string{"apiVersion", "kind", "metadata"}, name):
			case isDeclared:
				declared.prune(entry, field, drop)
			case s.AdditionalProperties != nil:
				var others schema
				encoded, _ := json.Marshal(s.AdditionalProperties) // it was JSON before
				_ = json.Unmarshal(encoded, &others)               // a boolean declares no fields
				others.prune(entry, at+".*", drop)
			case !s.KeepsUnknown:
				drop(field)
			}
		}
	}
}
