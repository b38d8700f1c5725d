package flavors

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/openstackx/pulumi-openstackx/provider/internal/component/input"
	"github.com/openstackx/pulumi-openstackx/provider/internal/openstack/nova"
)

// An entry is one flavor of a catalog, from any source. In a plan, its sizes and IsPublic are always set.
type entry struct {
	FlavorDefinition
	// scsSpecs follow from an SCS name. ExtraSpecs are those that the user asked for.
	scsSpecs extraSpecs
	place    string
	inFile   bool
}

// at returns the place of one of the entry's inputs.
func (e entry) at(name string) string {
	if e.inFile {
		return e.place
	}
	return e.place + "." + name
}

// flavor returns the entry's plain values. In a preview, those that are unknown are zero.
func (e entry) flavor() nova.Flavor {
	specs := map[string]string{}
	for key, value := range e.allSpecs().V {
		specs[key] = value.V
	}
	return nova.Flavor{
		Name: e.Name, ID: e.ID.V, Description: e.Description.V, ExtraSpecs: specs, IsPublic: e.IsPublic.V,
		VCPUs: e.VCPUs.V, RAM: e.RAM.V, Disk: e.Disk.V, Swap: e.Swap.V, Ephemeral: e.Ephemeral.V,
	}
}

// shape describes what Nova cannot change about the flavor. It is unknown or secret also if the ID is.
func (e entry) shape() input.Value[string] {
	return input.Derive(shapeOf(e.flavor()), e.VCPUs, e.RAM, e.Disk, e.Swap, e.Ephemeral, e.IsPublic, e.ID)
}

// shapeOf gives a text that is saved in state and compared with later results, so its form must not change.
func shapeOf(f nova.Flavor) string {
	text := fmt.Sprintf("vcpus=%d ram=%d disk=%d", f.VCPUs, f.RAM, f.Disk)
	if f.Swap != 0 {
		text += fmt.Sprintf(" swap=%d", f.Swap)
	}
	if f.Ephemeral != 0 {
		text += fmt.Sprintf(" ephemeral=%d", f.Ephemeral)
	}
	if !f.IsPublic {
		text += " private"
	}
	return text
}

// parseShape is the reverse of shapeOf.
func parseShape(text string) nova.Flavor {
	f := nova.Flavor{IsPublic: !strings.HasSuffix(text, " private")}
	sizes := map[string]*int{"vcpus": &f.VCPUs, "ram": &f.RAM, "disk": &f.Disk, "swap": &f.Swap, "ephemeral": &f.Ephemeral}
	for field := range strings.FieldsSeq(text) {
		if name, number, isSize := strings.Cut(field, "="); isSize {
			*sizes[name], _ = strconv.Atoi(number)
		}
	}
	return f
}

type size struct {
	name  string
	value *input.Value[int]
}

func (d *FlavorDefinition) sizes() []size {
	return []size{{"vcpus", &d.VCPUs}, {"ram", &d.RAM}, {"disk", &d.Disk}, {"swap", &d.Swap}, {"ephemeral", &d.Ephemeral}}
}

// allSpecs returns the extra specs that the flavor is to have.
func (e entry) allSpecs() extraSpecs { return overlay(e.scsSpecs, e.ExtraSpecs) }

func (e entry) hasSecretSpec() bool {
	all := e.allSpecs()
	return all.Secret || slices.ContainsFunc(slices.Collect(maps.Values(all.V)), func(value input.Value[string]) bool { return value.Secret })
}

// overlay returns both sets of specs, with those of top winning. The result is absent if it is empty, and secret
// value by value where they are known.
func overlay(base, top extraSpecs) extraSpecs {
	both := map[string]input.Value[string]{}
	maps.Copy(both, base.V)
	maps.Copy(both, top.V)
	unknown := base.Unknown || top.Unknown
	secret := base.Unknown && base.Secret || top.Unknown && top.Secret
	return extraSpecs{V: both, Meta: input.Meta{Set: unknown || len(both) > 0, Unknown: unknown, Secret: secret}}
}

func plainSpecs(values map[string]string) extraSpecs {
	specs := input.Of(map[string]input.Value[string]{})
	for key, value := range values {
		specs.V[key] = input.Of(value)
	}
	return specs
}
