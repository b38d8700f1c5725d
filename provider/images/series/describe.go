package series

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/openstackx/pulumi-openstackx/provider/internal/fetch"
	"github.com/openstackx/pulumi-openstackx/provider/internal/fetch/transfer"
	"github.com/openstackx/pulumi-openstackx/provider/internal/openstack/glance"
)

// changes describes a plan. It names properties and never gives their values, which may be secrets.
func (s *series) changes(ctx context.Context, p plan) ([]string, error) {
	var lines []string
	for _, c := range p.claims {
		if c.needsReadBack {
			lines = append(lines, fmt.Sprintf("adopt %s, if its bytes match the checksum", describe(c.image)))
		} else if c.adopted {
			lines = append(lines, "adopt "+describeVersion(c.image))
		}
	}
	for _, image := range p.leftovers {
		lines = append(lines, "delete the unfinished upload "+describe(image))
	}
	for i, slot := range slices.Concat(p.listed, p.past) {
		if s.needsReadBack(p, slot) {
			lines = append(lines, fmt.Sprintf("read %s back to verify it, and upload the version again if it differs", describeVersion(slot.image)))
		}
		if line := s.change(ctx, p, slot, i == 0); line != "" {
			lines = append(lines, line)
		}
		members, err := s.sharingOf(ctx, slot)
		if err != nil {
			return nil, err
		}
		if len(members.add) > 0 {
			lines = append(lines, fmt.Sprintf("share %q with %s", slot.want.Name, strings.Join(members.add, ", ")))
		}
		if len(members.remove) > 0 {
			lines = append(lines, fmt.Sprintf("stop sharing %q with %s", slot.want.Name, strings.Join(members.remove, ", ")))
		}
	}
	return append(lines, s.describeTests(p)...), nil
}

func (s *series) change(ctx context.Context, p plan, slot slot, first bool) string {
	succeeds := first && slot.version != nil && p.incumbent != nil && p.incumbent.ID != slot.image.ID
	switch kept, isWithheld := s.withheld(p, slot); {
	case isWithheld:
		return fmt.Sprintf("publish the withheld %s as %q, with no transfer", describeVersion(kept), slot.want.Name)
	case slot.missing:
		v := slot.version
		build := "version " + v.Label
		if !v.Labelled() {
			build = "a new build"
		}
		if digest := v.Digest(); !v.Labelled() && !digest.IsZero() {
			build += fmt.Sprintf(" (%s:%s)", digest.Algorithm, digest.Hex[:shortDigest])
		}
		verb, source := "upload", fetch.Redact(v.location())
		if v.copy != nil {
			verb, source = "copy", v.copy.Place()
		}
		line := fmt.Sprintf("%s %s from %s as %q", verb, build, source, slot.want.Name)
		if image, found := s.unconverted(p, *v); found {
			return fmt.Sprintf("%s %s again from %s, converted to raw, as %q; it gets a new ID",
				verb, describeVersion(image), source, slot.want.Name)
		}
		if s.ConvertTo != "" && s.sourceFormat(*v) == string(transfer.QCOW2) {
			line += ", converted to raw"
		}
		if succeeds && v.Labelled() && CompareLabels(v.Label, labelOf(*p.incumbent)) < 0 {
			line += ", a rollback from version " + labelOf(*p.incumbent)
		}
		return line
	case succeeds && stateOf(slot.image) == retired && CompareLabels(labelOf(slot.image), labelOf(*p.incumbent)) > 0:
		return fmt.Sprintf("give the name %q to %s, with no transfer", s.Name, describeVersion(slot.image))
	case succeeds:
		return fmt.Sprintf("give the name %q back to %s, a rollback from version %s",
			s.Name, describeVersion(slot.image), labelOf(*p.incumbent))
	case first && slot.version != nil && stateOf(slot.image) == retired:
		return fmt.Sprintf("give the name %q to %s, with no transfer", s.Name, describeVersion(slot.image))
	case isRejected(slot.want) && !isRejected(slot.image):
		return fmt.Sprintf("reject %s, and hide it as %q", describeVersion(slot.image), slot.want.Name)
	case isRejected(slot.image) && !isRejected(slot.want):
		return "take back the rejection of " + describeVersion(slot.image)
	case isWithdrawn(slot.want) && !isWithdrawn(slot.image):
		return fmt.Sprintf("hide %s, whose end of life is %s", describeVersion(slot.image), s.EndOfLife)
	case stateOf(slot.image) == current && stateOf(slot.want) == retired:
		return fmt.Sprintf("retire %s as %q", describeVersion(slot.image), slot.want.Name)
	}
	var parts []string
	if slot.image.Status != slot.want.Status {
		parts = append(parts, "status to "+slot.want.Status)
	}
	for _, change := range glance.Changes(slot.image, slot.want) {
		switch {
		case strings.HasPrefix(change.Key, RecordPrefix):
		case change.Key == "tags", isSecretField(ctx, change.Key):
			parts = append(parts, change.Key)
		case glance.Reserved(change.Key):
			parts = append(parts, fmt.Sprintf("%s to %v", change.Key, change.Value))
		default:
			parts = append(parts, "property "+change.Key)
		}
	}
	if len(parts) == 0 {
		return ""
	}
	return fmt.Sprintf("update %s in place: %s", describe(slot.image), strings.Join(parts, ", "))
}

func describeVersion(image glance.Image) string {
	if labelOf(image) == "" {
		return describe(image)
	}
	return fmt.Sprintf("%q (version %s, %s)", image.Name, labelOf(image), image.ID)
}
