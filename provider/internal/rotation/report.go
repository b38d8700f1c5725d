package rotation

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/openstackx/pulumi-openstackx/provider/internal/glance"
	"github.com/openstackx/pulumi-openstackx/provider/internal/source"
)

// A Summary is what the state keeps of an image.
type Summary struct {
	// ID is empty in a preview of its upload.
	ID, Name, Version, Checksum string
	// Expiry is empty, a day or [Now].
	Expiry string
}

// A Report describes a series.
type Report struct {
	// Current is nil if no image has the plain name.
	Current *Summary
	// Images has every published image, the current one first.
	Images []Summary
	// Changes are sentences about what an update would do, expiry aside.
	Changes []string
	// Deletions are sentences about the expired images that an update would delete.
	Deletions []string
}

func summarise(image glance.Image, expiry string) Summary {
	return Summary{image.ID, image.Name, labelOf(image), checksumOf(image).String(), expiry}
}

// report describes the images that the series has, leaving out those that it would adopt.
func (s *Series) report(images []glance.Image) Report {
	p := s.plan(slices.DeleteFunc(slices.Clone(images), func(image glance.Image) bool {
		return !s.owns(image) || stateOf(image) == verified
	}))
	var report Report
	for _, slot := range slices.Concat(p.listed, p.past) {
		switch summary := summarise(slot.image, slot.expiry); {
		case slot.missing:
		case p.incumbent != nil && slot.image.ID == p.incumbent.ID:
			report.Current, report.Images = &summary, append([]Summary{summary}, report.Images...)
		default:
			report.Images = append(report.Images, summary)
		}
	}
	return report
}

// Refresh reports the series as it is, and how it differs from its spec. It changes nothing.
func (s *Series) Refresh(ctx context.Context) (Report, error) {
	images, err := s.glimpse(ctx)
	if err != nil {
		return Report{}, err
	}
	p, report := s.plan(images), s.report(images)
	if report.Changes, err = s.changes(ctx, p); err != nil {
		return Report{}, err
	}
	if len(report.Changes) == 0 && !p.settled() {
		report.Changes = []string{"renew the series' marks on its images"}
	}
	if p.conflict == nil {
		s.warnOfRivals(p)
	}
	return report, nil
}

func (p plan) settled() bool {
	return len(p.claims) == 0 && !slices.ContainsFunc(slices.Concat(p.listed, p.past), func(slot slot) bool {
		return len(glance.Changes(slot.image, slot.want)) > 0
	})
}

// Preview reports the series as an update would leave it, or why that is bound to fail. It changes nothing.
func (s *Series) Preview(ctx context.Context) (Report, error) {
	images, err := s.glimpse(ctx)
	if err != nil {
		return Report{}, err
	}
	p := s.plan(images)
	if s.Frozen {
		return s.report(images), nil
	}
	if err := errors.Join(p.conflict, s.checkSources(p)); err != nil {
		return Report{}, err
	}
	s.warn(p)
	var report Report
	if report.Changes, err = s.changes(ctx, p); err != nil {
		return Report{}, err
	}
	for _, slot := range slices.Concat(p.listed, p.past) {
		if Due(slot.expiry, s.now()) {
			// It is judged as it will be by then: the update may end its protection or its sharing.
			judged := slot.image
			if judged.Protected = slot.want.Protected; slot.want.Visibility == glance.Private {
				judged.Visibility = glance.Private
			}
			reason, err := s.Cloud.reasonToKeep(ctx, judged)
			if err != nil {
				return Report{}, err
			}
			if reason == "" {
				report.Deletions = append(report.Deletions, "delete the expired "+describeVersion(slot.image))
				continue
			}
			s.Log.Warning(fmt.Sprintf("keeping the expired %s: %s", describeVersion(slot.want), reason))
		}
		report.Images = append(report.Images, summarise(slot.want, slot.expiry))
	}
	if len(p.listed) > 0 {
		report.Current = &report.Images[0]
	}
	return report, nil
}

// checkSources finds the uploads that cannot work. A source that is merely down stops no other image.
func (s *Series) checkSources(p plan) error {
	var faults []error
	for _, slot := range p.listed {
		if !slot.missing {
			continue
		}
		v := slot.version
		switch err := unverifiable(*v); {
		case err != nil && v.Resolution.Mistake:
			faults = append(faults, err)
		case err != nil:
			s.Log.Warning(fmt.Sprintf("%q cannot be uploaded until its source answers: %s", s.Name, err))
		case v.File != "":
			if _, err := os.Stat(source.Path(v.File)); err != nil {
				faults = append(faults, err)
			}
		}
	}
	return errors.Join(faults...)
}

func (s *Series) warnOfRivals(p plan) {
	for _, rival := range p.rivals {
		s.Log.Warning(fmt.Sprintf("the image %s has the same name and is not this series'; it is left alone, but look-ups by name will be ambiguous", describe(rival)))
	}
}

// warn says what the plan takes on trust.
func (s *Series) warn(p plan) {
	s.warnOfRivals(p)
	for _, slot := range p.listed {
		digest := slot.version.digest()
		adopted := slices.ContainsFunc(p.claims, func(c claim) bool {
			return c.adopted && !c.unproven && c.image.ID == slot.image.ID && s.compareContent(*slot.version, c.image) != same
		})
		switch {
		case adopted && !digest.IsZero():
			s.Log.Warning(fmt.Sprintf("%s is adopted on its version and source alone: Glance holds no %s digest of the download to compare", describe(slot.image), digest.Algorithm))
		case !slot.missing, slot.version.Resolution.Problem != "":
		case digest.IsZero():
			s.Log.Warning(fmt.Sprintf("%s has no checksum, so nothing verifies the download; add checksum or checksumsUrl", source.Redact(slot.version.location())))
		case digest.Algorithm.Weak():
			s.Log.Warning(fmt.Sprintf("the %s checksum of %s shows damage but not tampering; prefer sha256 or sha512", digest.Algorithm, source.Redact(slot.version.location())))
		}
	}
}

// changes words a plan. It names properties and never gives their values, which may be secrets.
func (s *Series) changes(ctx context.Context, p plan) ([]string, error) {
	var lines []string
	for _, c := range p.claims {
		if c.unproven {
			lines = append(lines, fmt.Sprintf("adopt %s, if its bytes match the checksum", describe(c.image)))
		} else if c.adopted {
			lines = append(lines, "adopt "+describeVersion(c.image))
		}
	}
	for _, image := range p.debris {
		lines = append(lines, "delete the unfinished upload "+describe(image))
	}
	for i, slot := range slices.Concat(p.listed, p.past) {
		if line := s.change(p, slot, i == 0); line != "" {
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
			lines = append(lines, fmt.Sprintf("withdraw %q from %s", slot.want.Name, strings.Join(members.remove, ", ")))
		}
	}
	return lines, nil
}

func (s *Series) change(p plan, slot slot, first bool) string {
	succeeds := first && slot.version != nil && p.incumbent != nil && p.incumbent.ID != slot.image.ID
	switch {
	case slot.missing:
		v := slot.version
		build := "version " + v.Label
		if !v.labelled() {
			build = "a new build"
		}
		if digest := v.digest(); !v.labelled() && !digest.IsZero() {
			build += fmt.Sprintf(" (%s:%.12s)", digest.Algorithm, digest.Hex)
		}
		line := fmt.Sprintf("upload %s from %s as %q", build, source.Redact(v.location()), slot.want.Name)
		if succeeds && v.labelled() && CompareLabels(v.Label, labelOf(*p.incumbent)) < 0 {
			line += ", a rollback from version " + labelOf(*p.incumbent)
		}
		return line
	case succeeds && stateOf(slot.image) == retired && CompareLabels(labelOf(slot.image), labelOf(*p.incumbent)) > 0:
		return fmt.Sprintf("give the name %q to %s, with no transfer", s.Name, describeVersion(slot.image))
	case succeeds:
		return fmt.Sprintf("give the name %q back to %s, a rollback from version %s", s.Name, describeVersion(slot.image), labelOf(*p.incumbent))
	case stateOf(slot.image) == current && stateOf(slot.want) == retired:
		return fmt.Sprintf("retire %s as %q", describeVersion(slot.image), slot.want.Name)
	}
	var parts []string
	if slot.image.Status != slot.want.Status {
		parts = append(parts, "status to "+slot.want.Status)
	}
	for _, change := range glance.Changes(slot.image, slot.want) {
		switch {
		case strings.HasPrefix(change.Key, markPrefix):
		case change.Key == "tags":
			parts = append(parts, "tags")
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
