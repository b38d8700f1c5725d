package orc

import (
	"cmp"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/property"

	"github.com/openstackx/pulumi-openstackx/provider/internal/catalog"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component"
)

const objectToken = "openstackx:index:OrcObject"

// summarise looks inside updates, since an OrcObject replaces its flavor or image there.
func (b *Backend) summarise(s *component.Summary) {
	var noun string
	var deleted, kept, replaced, uncertain, missing, changed, created []string
	for _, step := range s.Take(component.AnyOp, "OrcObject") {
		saved := b.saved[component.ChildKey{Type: objectToken, Name: b.c.Child(step.Name)}]
		kind, _ := saved.Kind.(string)
		noun = strings.ToLower(cmp.Or(component.Text(step.New, "kind"), kind))
		losesID := component.Text(step.OldOutputs, "openstackId") != "" && component.Text(step.NewOutputs, "openstackId") == ""
		switch name := step.Name; {
		case step.Op == component.Create:
			created = append(created, name)
		case step.Op == component.Delete && saved.OnDelete == string(catalog.Delete):
			deleted = append(deleted, name)
		case step.Op == component.Delete:
			kept = append(kept, name)
		case step.OldOutputs.Get("missing").Equals(property.New(true)):
			missing = append(missing, name)
		case losesID && step.New.Get("resource").HasComputed():
			uncertain = append(uncertain, name)
		case losesID || step.Op == component.Replace:
			replaced = append(replaced, name)
		default:
			changed = append(changed, name)
		}
	}
	s.SayOf(component.Delete, "Has ORC delete %s", noun, deleted)
	s.SayOf(component.Replace, "Has ORC replace %s. Each new one is tried first, and its name is missing for a moment", noun, replaced)
	s.SayOf(component.Replace, "May have ORC replace %s", noun, uncertain)
	s.SayOf(component.Update, "Updates the ORC object of %s", noun, changed)
	s.SayOf(component.Update, "Leaves %s in the cloud, unmanaged", noun, kept)
	s.SayOf(component.Create, "Has ORC create %s again, after a deletion outside Pulumi", noun, missing)
	if b.args.Adopt.V {
		s.SayOf(component.Create, "Has ORC create or take over %s", noun, created)
	} else {
		s.SayOf(component.Create, "Has ORC create %s", noun, created)
	}
}
