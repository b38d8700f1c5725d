package orc

import (
	"testing"

	p "github.com/pulumi/pulumi-go-provider"
	"github.com/pulumi/pulumi-go-provider/infer"
	"github.com/stretchr/testify/assert"

	"github.com/openstackx/pulumi-openstackx/provider/internal/catalog"
)

func TestTheEngineNeverReplacesAnObject(t *testing.T) {
	image := func() ObjectArgs {
		return ObjectArgs{Kind: "Image", Owner: "a", Namespace: "n", OnDelete: catalog.Delete, Resource: map[string]any{
			"name": "a", "visibility": "private", "content": map[string]any{"diskFormat": "raw"},
		}}
	}
	type changes = map[string]p.DiffKind
	for name, test := range map[string]struct {
		change func(*ObjectArgs)
		want   changes
	}{
		"a renamed stack":     {func(a *ObjectArgs) { a.Owner = "b" }, changes{}},
		"a new kubeconfig":    {func(a *ObjectArgs) { a.Kubeconfig = "new" }, changes{"kubeconfig": p.Update}},
		"unknown credentials": {func(a *ObjectArgs) { a.Namespace = "" }, changes{"namespace": p.Update}},
		"tags":                {func(a *ObjectArgs) { a.Resource["tags"] = []any{"x"} }, changes{"resource.tags": p.Update}},
		"content":             {func(a *ObjectArgs) { a.Resource["content"] = map[string]any{} }, changes{"resource.content": p.Update}},
		"new properties":      {func(a *ObjectArgs) { a.Resource["properties"] = 1 }, changes{"resource.properties": p.Update}},
		"an unknown resource": {func(a *ObjectArgs) { a.Resource = nil }, changes{"resource": p.Update}},
	} {
		after := image()
		test.change(&after)
		diff, err := OrcObject{}.Diff(t.Context(), infer.DiffRequest[ObjectArgs, objectState]{State: objectState{ObjectArgs: image()}, Inputs: after})
		assert.NoError(t, err, name)
		got := changes{}
		for path, change := range diff.DetailedDiff {
			got[path] = change.Kind
		}
		assert.Equal(t, test.want, got, name)
	}
}

func TestAProtectedImageIsNotReplaced(t *testing.T) {
	image := func(format string, protected bool) ObjectArgs {
		return ObjectArgs{Kind: "Image", OnDelete: catalog.Delete, AllowInUse: true, Resource: map[string]any{
			"name": "a", "protected": protected, "content": map[string]any{"diskFormat": format},
		}}
	}
	diff := func(after ObjectArgs) error {
		state := objectState{ObjectArgs: image("raw", true), OpenstackID: "id"}
		_, err := OrcObject{}.Diff(t.Context(), infer.DiffRequest[ObjectArgs, objectState]{State: state, Inputs: after})
		return err
	}
	assert.ErrorContains(t, diff(image("qcow2", false)), "it is protected")
	assert.NoError(t, diff(image("raw", false)))

	kept := image("qcow2", false)
	kept.KeptBy = "retainOnDelete"
	assert.ErrorContains(t, diff(kept), "the option `retainOnDelete` forbids replacing it")
}

func TestNamingTheIDThatAFlavorHasIsNoChange(t *testing.T) {
	flavor := func(id string) ObjectArgs {
		args := ObjectArgs{Kind: "Flavor", OnDelete: catalog.Delete, AllowInUse: true, Resource: map[string]any{"name": "a"}}
		if id != "" {
			args.Resource["id"] = id
		}
		return args
	}
	for change, want := range map[[2]string]bool{{"", "7"}: false, {"7", ""}: false, {"", "8"}: true, {"7", "8"}: true} {
		state := objectState{ObjectArgs: flavor(change[0]), OpenstackID: "7"}
		diff, err := OrcObject{}.Diff(t.Context(), infer.DiffRequest[ObjectArgs, objectState]{State: state, Inputs: flavor(change[1])})
		assert.NoError(t, err)
		assert.Equal(t, want, diff.HasChanges, change)
	}
}
