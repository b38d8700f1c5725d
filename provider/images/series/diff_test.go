package series

import (
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func someArgs() Args {
	return Args{Name: "Ubuntu", Mark: "m", Stack: "p/s", OnDelete: "delete", Resolved: []Resolved{{Checksum: "a"}, {}}, Versions: []Version{
		{Label: "latest", URL: "https://example.org/a", ChecksumsURL: "https://example.org/SUMS"},
		{Label: "1", URL: "https://example.org/b", Checksum: "sha256:" + strings.Repeat("a", 64)},
	}}
}

func changed(change func(*Args)) []string {
	args := someArgs()
	change(&args)
	return slices.Sorted(maps.Keys(changedInputs(State{Args: someArgs()}, args)))
}

// alter gives a field another value.
func alter(field reflect.Value) {
	values := map[reflect.Kind]any{
		reflect.String: "retain", reflect.Bool: true, reflect.Int: 2,
		reflect.Slice: []string{"x"}, reflect.Map: map[string]string{"x": "y"},
	}
	if field.Kind() == reflect.Pointer {
		field.Set(reflect.New(field.Type().Elem()))
		return
	}
	field.Set(reflect.ValueOf(values[field.Kind()]))
}

func TestEveryInputThatShapesTheImagesIsCompared(t *testing.T) {
	onlyForUpdates := []string{
		"transfer", "stores", "parallelism", "connections", "deferFailure", "onSourceError", "fromUrl", "reservedNames", "_hashed",
		"allowUnverified",
	}
	for field := range reflect.TypeFor[Args]().Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("pulumi"), ",")
		if name == "versions" || name == "resolved" || name == "unknown" || name == "bootTest" {
			continue
		}
		keys := changed(func(a *Args) { alter(reflect.ValueOf(a).Elem().FieldByIndex(field.Index)) })
		assert.Equal(t, !slices.Contains(onlyForUpdates, name), slices.Contains(keys, name), name)
	}
	for field := range reflect.TypeFor[Version]().Fields() {
		if field.Tag.Get("pulumi") == "" {
			continue
		}
		keys := changed(func(a *Args) { alter(reflect.ValueOf(&a.Versions[1]).Elem().FieldByIndex(field.Index)) })
		assert.Equal(t, []string{"versions"}, keys, field.Name)
	}
}

func TestWhatIsNoChange(t *testing.T) {
	assert.Empty(t, changed(func(a *Args) { slices.Reverse(a.Versions); slices.Reverse(a.Resolved) }))
	assert.Empty(t, changed(func(a *Args) { a.Versions[1].Checksum = strings.Repeat("A", 64) }))
	assert.Empty(t, changed(func(a *Args) { a.Resolved[0] = Resolved{Problem: "down"} }))
	assert.Equal(t, []string{"resolved"}, changed(func(a *Args) { a.Resolved[0].Checksum = "b" }))
	assert.Equal(t, []string{"tags"}, changed(func(a *Args) { a.Unknown = []string{"tags"} }))
}
