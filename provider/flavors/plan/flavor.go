// Package plan turns a FlavorCatalog's inputs into one validated list of flavors. It does no I/O.
package plan

import (
	"fmt"
	"maps"
)

// A Shape is what Nova cannot change about a flavor, apart from its name and ID.
type Shape struct {
	VCPUs     int
	RAM       int // MiB
	Disk      int // GiB
	Swap      int // MiB
	Ephemeral int // GiB
	Private   bool
}

// String is saved in state and compared with later results, so its form must not change.
func (s Shape) String() string {
	text := fmt.Sprintf("vcpus=%d ram=%d disk=%d", s.VCPUs, s.RAM, s.Disk)
	if s.Swap != 0 {
		text += fmt.Sprintf(" swap=%d", s.Swap)
	}
	if s.Ephemeral != 0 {
		text += fmt.Sprintf(" ephemeral=%d", s.Ephemeral)
	}
	if s.Private {
		text += " private"
	}
	return text
}

// A Field is an input that may be left out, be secret, or be unknown during a preview.
type Field[T comparable] struct {
	Value   T
	Given   bool
	Unknown bool
	Secret  bool
}

// Given makes a field of an ordinary value.
func Given[T comparable](value T) Field[T] { return Field[T]{Value: value, Given: true} }

// Known reports whether Value holds what the user gave.
func (f Field[T]) Known() bool { return f.Given && !f.Unknown }

// String is for messages.
func (f Field[T]) String() string {
	if f.Secret {
		return "[secret]"
	}
	if text, ok := any(f.Value).(string); ok {
		return fmt.Sprintf("%.100q", text)
	}
	return fmt.Sprint(f.Value)
}

func (f Field[T]) or(fallback T) Field[T] {
	if f.Given {
		return f
	}
	return Given(fallback)
}

// Specs are extra specs. In a preview, a whole map may be unknown.
type Specs struct {
	Values  map[string]Field[string]
	Unknown bool
}

func givenSpecs(values map[string]string) Specs {
	specs := Specs{Values: map[string]Field[string]{}}
	for key, value := range values {
		specs.Values[key] = Given(value)
	}
	return specs
}

// Over returns both sets of specs, with those of s winning.
func (s Specs) Over(lower Specs) Specs {
	both := Specs{Values: map[string]Field[string]{}, Unknown: s.Unknown || lower.Unknown}
	maps.Copy(both.Values, lower.Values)
	maps.Copy(both.Values, s.Values)
	return both
}

// Secret reports whether any value is.
func (s Specs) Secret() bool {
	for _, value := range s.Values {
		if value.Secret {
			return true
		}
	}
	return false
}

// A Project is one that a private flavor is shared with.
type Project struct {
	Place string
	Ref   Field[string] // name or ID
}

// A Flavor is one entry of a catalog. In a plan, its sizes and Public are always given.
type Flavor struct {
	Place string
	Name  string

	VCPUs, RAM, Disk, Swap, Ephemeral Field[int]
	Public                            Field[bool]
	ID, Description                   Field[string]
	Projects                          []Project

	// Specs are those that the user asked for, and Derived those that only follow from an SCS name.
	Specs, Derived Specs

	inFile bool
}

// Shape returns the flavor's shape, and whether it and the ID are known.
func (f Flavor) Shape() (shape Shape, known bool) {
	known = !f.Public.Unknown && !f.ID.Unknown
	for _, size := range f.sizes() {
		known = known && !size.field.Unknown
	}
	return Shape{f.VCPUs.Value, f.RAM.Value, f.Disk.Value, f.Swap.Value, f.Ephemeral.Value, !f.Public.Value}, known
}

// SecretShape reports whether the ID or any part of the shape is secret.
func (f Flavor) SecretShape() bool {
	secret := f.Public.Secret || f.ID.Secret
	for _, size := range f.sizes() {
		secret = secret || size.field.Secret
	}
	return secret
}

// AllSpecs returns the extra specs that the flavor is to have.
func (f Flavor) AllSpecs() Specs { return f.Specs.Over(f.Derived) }

// At returns the place of one of the flavor's inputs.
func (f Flavor) At(input string) string {
	if f.inFile {
		return f.Place
	}
	return f.Place + "." + input
}

type size struct {
	input string
	field *Field[int]
}

func (f *Flavor) sizes() []size {
	return []size{{"vcpus", &f.VCPUs}, {"ram", &f.RAM}, {"disk", &f.Disk}, {"swap", &f.Swap}, {"ephemeral", &f.Ephemeral}}
}
