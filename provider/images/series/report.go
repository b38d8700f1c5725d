package series

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/plugin"

	"github.com/openstackx/pulumi-openstackx/provider/internal/fetch"
	"github.com/openstackx/pulumi-openstackx/provider/internal/openstack/glance"
)

// A report describes a series.
type report struct {
	current Current
	images  []Image
	// changes say what an update would do, and deletions which expired images it would delete.
	changes, deletions []string
	// failure is what a preview knows that the update will end with.
	failure error
}

// summarise gives what the state keeps of an image. One that is yet to be uploaded is unknown to the engine.
func summarise(image glance.Image, expiry string) Image {
	const unknown = plugin.UnknownStringValue
	if image.ID == "" {
		return Image{Current: Current{image.Name, unknown, unknown, unknown}, Expires: expiry}
	}
	summary := Image{
		Current: Current{image.Name, image.ID, labelOf(image), checksumOf(image).String()}, Built: image.Properties[keyBuildDate],
		Expires: expiry, Published: publishedAt(image).UTC().Format(time.RFC3339), Signer: image.Properties[keySigned],
		BootTest: image.Properties[keyBootTest],
	}
	switch {
	case isRejected(image):
		summary.State = Rejected
	case isWithdrawn(image):
		summary.State = Withdrawn
	case stateOf(image) == staging:
		summary.State, summary.Published = Withheld, ""
	}
	return summary
}

// reportOn describes the images that the series has, leaving out those that it would adopt.
func (s *series) reportOn(images []glance.Image) report {
	p := s.plan(slices.DeleteFunc(slices.Clone(images), func(image glance.Image) bool {
		return !s.owns(image) || stateOf(image) == verified
	}))
	var r report
	var withheld []Image
	for _, slot := range slices.Concat(p.listed, p.past) {
		switch summary := summarise(slot.image, slot.expiry); {
		case slot.missing:
			if kept, found := s.withheld(p, slot); found {
				withheld = append(withheld, summarise(kept, ""))
			}
		case p.incumbent != nil && slot.image.ID == p.incumbent.ID:
			r.current = summary.Current
			r.images = slices.Insert(r.images, 0, summary)
		default:
			r.images = append(r.images, summary)
		}
	}
	r.images = append(r.images, withheld...)
	return r
}

// refresh reports the series as it is, and how it differs from its inputs. It changes nothing.
func (s *series) refresh(ctx context.Context) (report, error) {
	images, err := s.cachedImages(ctx)
	if err != nil {
		return report{}, err
	}
	p, r := s.plan(images), s.reportOn(images)
	r.changes, err = s.changes(ctx, p)
	if err != nil {
		return report{}, err
	}
	if p.unmet != nil {
		r.changes = append(r.changes, p.unmet.Error())
	}
	if len(r.changes) == 0 && !p.settled() {
		r.changes = []string{"renew the openstackx_* properties on the images"}
	}
	if p.conflict == nil {
		s.warnOfDuplicates(ctx, p)
		s.warnOfCeph(ctx, p)
	}
	return r, nil
}

func (p plan) settled() bool {
	return len(p.claims) == 0 && !slices.ContainsFunc(slices.Concat(p.listed, p.past), func(slot slot) bool {
		return len(glance.Changes(slot.image, slot.want)) > 0
	})
}

// preview reports the series as an update would leave it, or why that is bound to fail. It changes nothing.
func (s *series) preview(ctx context.Context) (report, error) {
	images, err := s.cachedImages(ctx)
	if err != nil {
		return report{}, err
	}
	p := s.plan(images)
	if s.Frozen {
		return s.reportOn(images), nil
	}
	if err := errors.Join(p.conflict, s.checkChoice(p), s.checkSources(ctx, p), s.checkRules(ctx, p)); err != nil {
		return report{}, err
	}
	s.warn(ctx, p)
	s.warnOfCeph(ctx, p)
	var r report
	r.changes, err = s.changes(ctx, p)
	if err != nil {
		return report{}, err
	}
	for _, slot := range slices.Concat(p.listed, p.past) {
		if isDue(slot.expiry, s.now) && s.spares(p, slot.image) {
			r.changes = append(r.changes, "keep the expired "+describeVersion(slot.want)+" until the next update")
		} else if isDue(slot.expiry, s.now) {
			judged := slot.image
			judged.Protected = slot.want.Protected // the update may first end its protection
			reason, err := s.cloud.reasonToKeep(ctx, judged)
			if err != nil {
				return report{}, err
			}
			if reason == "" {
				r.deletions = append(r.deletions, "delete the expired "+describeVersion(slot.image))
				continue
			}
			warnf(ctx, "keeping the expired %s: %s", describeVersion(slot.want), reason)
		}
		summary := summarise(slot.want, slot.expiry)
		if slot.missing || slot.publishes() {
			summary.Published = plugin.UnknownStringValue
		}
		r.images = append(r.images, summary)
		if stateOf(slot.want) == current {
			r.current = summary.Current
		}
	}
	switch {
	case p.unmet != nil && len(r.images) == 0:
		// Unknown, so that the preview passes and the update finishes the catalog's other images.
		r.images = []Image{summarise(glance.Image{Name: s.Name}, "")}
		r.current, r.failure = r.images[0].Current, p.unmet
	case p.incumbent != nil || p.unmet != nil:
		r.failure = cmp.Or(p.regression, p.unmet, s.failOrWarn(ctx, r.images))
	}
	return r, nil
}

// checkChoice refuses a pin that names no good build, and a first build that cannot come. Anything else that leaves the
// name without a build must not stop the update, which is what hides a rejected one.
func (s *series) checkChoice(p plan) error {
	mayPass := s.Copy != nil && s.Copy.Build == nil && !s.Copy.Permanent
	if s.PinVersion != "" && (s.Copy == nil || s.Copy.Problem == "") || len(p.own) == 0 && !mayPass {
		return p.unmet
	}
	return nil
}

// checkSources finds the uploads that cannot work. A source that is merely down stops no other image.
func (s *series) checkSources(ctx context.Context, p plan) error {
	var failures []error
	for _, slot := range p.listed {
		if !slot.missing {
			continue
		}
		v := slot.version
		failures = append(failures, s.checkTransport(*v))
		if image, found := s.unconverted(p, *v); found && v.ID == image.ID {
			failures = append(failures, fmt.Errorf("version %s is stored as qcow2 under its fixed ID, which a converted copy cannot have; "+
				"give the version a new ID, or the image convertTo: none", v.Label))
		}
		switch err := unverifiable(*v); {
		case err != nil && v.Resolved.Permanent:
			failures = append(failures, err)
		case err != nil:
			warnf(ctx, "%q cannot be uploaded until its checksums file can be read: %s", s.Name, err)
		case v.File != "":
			if _, err := os.Stat(fetch.Path(v.File)); err != nil {
				failures = append(failures, err)
			}
		}
	}
	return errors.Join(failures...)
}

// checkRules finds what this cloud's Glance would refuse.
func (s *series) checkRules(ctx context.Context, p plan) error {
	rules := s.cloud.glanceRules(ctx)
	var failures []error
	for _, slot := range p.listed {
		fields := map[string]string{}
		maps.Copy(fields, s.Properties)
		maps.Copy(fields, slot.version.Properties)
		if format := s.storedFormat(s.DiskFormat); slot.missing && format != "" {
			fields["disk_format"] = format
		}
		failures = append(failures, rules.CheckFields(fields))
		if slot.missing {
			method := map[string]string{ImportTransfer: glance.Direct, WebDownloadTransfer: glance.WebDownload}[s.Transfer]
			failures = append(failures, rules.CheckTransfer(method, s.Stores))
		}
	}
	return cmp.Or(failures...)
}
