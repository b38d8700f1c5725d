package series

import (
	"context"
	"net/url"

	"github.com/openstackx/pulumi-openstackx/provider/internal/fetch/transfer"
	"github.com/openstackx/pulumi-openstackx/provider/internal/openstack/glance"
)

func (s *series) warnOfDuplicates(ctx context.Context, p plan) {
	for _, duplicate := range p.duplicates {
		warnf(ctx, "the image %s has the same name but does not belong to this catalog; "+
			"it is left alone, but look-ups by name will be ambiguous", describe(duplicate))
	}
}

// warn says what the plan leaves out or accepts unverified.
func (s *series) warn(ctx context.Context, p plan) {
	if s.Frozen || s.hasEnded(s.now) {
		return
	}
	s.warnOfDuplicates(ctx, p)
	if p.incumbent == nil {
		s.warnOfPublicDuplicates(ctx)
	}
	for _, reference := range s.unmatchedRejections(p) {
		warnf(ctx, "rejectVersions: %q has no build %s, so nothing is rejected unless one comes; the output history lists its builds", s.Name, reference)
	}
	if len(p.listed) == s.capacity() && len(p.listed) > 0 && len(p.listed) < len(s.Versions) {
		warnf(ctx, "%q lists %d versions but keeps %d, so the older ones are not offered; raise keepVersions to offer them",
			s.Name, len(s.Versions), len(p.listed))
	}
	for _, slot := range p.listed {
		s.warnOfFormat(ctx, slot)
		if p.unverified(slot) && s.surelyAltered(*slot.version, slot.image) {
			warnOfAltered(ctx, slot.image)
		}
	}
}

// warnOfFormat reports an image that diskFormat does not describe. Glance cannot change the format of stored data.
func (s *series) warnOfFormat(ctx context.Context, slot slot) {
	stored := slot.image.DiskFormat
	converted := stored == "raw" && (s.ConvertTo != "" || s.glanceMayConvert() || slot.image.Properties[keyConverted] != "")
	if !slot.missing && s.DiskFormat != "" && stored != s.DiskFormat && !converted {
		warnf(ctx, "%s is stored as %s, and diskFormat %s applies only to later uploads. Unless it was converted, "+
			"correct diskFormat, or give the version a new label to upload it again",
			describe(slot.image), stored, s.DiskFormat)
	}
}

func (a Args) glanceMayConvert() bool {
	return a.Transfer == ImportTransfer || a.Transfer == WebDownloadTransfer
}

// warnOfCeph reports a current image in qcow2, which Ceph cannot clone.
func (s *series) warnOfCeph(ctx context.Context, p plan) {
	if len(p.listed) == 0 {
		return
	}
	newest := p.listed[0]
	format := newest.image.DiskFormat
	if newest.missing && !s.glanceMayConvert() {
		format = s.storedFormat(s.sourceFormat(*newest.version))
	}
	if format == string(transfer.QCOW2) && s.cloud.glanceRules(ctx).UsesCeph(s.Stores) {
		warnf(ctx, "%q is a qcow2 image and this cloud stores images in Ceph, so each boot copies the whole disk; set convertTo to raw", s.Name)
	}
}

// warnOfPublicDuplicates looks for another project's public image of a name that the series is about to take.
func (s *series) warnOfPublicDuplicates(ctx context.Context) {
	// It is only advice, so a listing that fails stops nothing.
	public, _ := s.cloud.publicImages.Get(ctx, func() ([]glance.Image, error) {
		return s.cloud.glance.List(ctx, url.Values{"visibility": {glance.Public}})
	})
	for _, image := range public {
		if image.Name == s.Name && image.Owner != s.cloud.projectID {
			warnf(ctx, "project %s has the public image %s, so look-ups by name will be ambiguous; "+
				"only that project's credentials can adopt it", image.Owner, describe(image))
		}
	}
}
