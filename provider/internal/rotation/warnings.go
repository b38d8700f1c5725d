package rotation

import (
	"context"
	"fmt"
	"net/url"
	"slices"

	"github.com/openstackx/pulumi-openstackx/provider/internal/glance"
	"github.com/openstackx/pulumi-openstackx/provider/internal/source"
)

func (s *Series) warnOfRivals(p plan) {
	for _, rival := range p.rivals {
		s.Log.Warning(fmt.Sprintf("the image %s has the same name and is not this series'; it is left alone, but look-ups by name will be ambiguous", describe(rival)))
	}
}

// warn says what the plan leaves out or takes on trust.
func (s *Series) warn(ctx context.Context, p plan) {
	if s.Frozen {
		return
	}
	s.warnOfRivals(p)
	if p.incumbent == nil {
		s.warnOfNamesakes(ctx)
	}
	if len(p.listed) < len(s.Versions) {
		s.Log.Warning(fmt.Sprintf("%q lists %d versions and keeps %d, so the older ones are not offered; raise keepVersions to offer them", s.Name, len(s.Versions), len(p.listed)))
	}
	for _, slot := range p.listed {
		digest := slot.version.digest()
		adopted := slices.ContainsFunc(p.claims, func(c claim) bool {
			return c.adopted && !c.unproven && c.image.ID == slot.image.ID &&
				digest != storedDigest(c.image, digest.Algorithm) && digest.String() != c.image.Properties[keyChecksum]
		})
		switch {
		case adopted && !digest.IsZero():
			s.Log.Warning(fmt.Sprintf("%s is adopted unverified, on what its properties say: Glance holds no %s digest of the download to compare", describe(slot.image), digest.Algorithm))
		case !slot.missing, slot.version.Resolution.Problem != "":
		case digest.IsZero():
			s.Log.Warning(fmt.Sprintf("%s has no checksum, so nothing verifies the download; add checksum or checksumsUrl", source.Redact(slot.version.location())))
		case digest.Algorithm.Weak():
			s.Log.Warning(fmt.Sprintf("the %s checksum of %s shows damage but not tampering; prefer sha256 or sha512", digest.Algorithm, source.Redact(slot.version.location())))
		}
	}
}

// warnOfNamesakes looks for another project's public image of a name that the series is about to take.
func (s *Series) warnOfNamesakes(ctx context.Context) {
	// It is only advice, so a listing that fails stops nothing.
	public, _ := s.Cloud.public.get(ctx, func() ([]glance.Image, error) {
		return s.Cloud.Glance.List(ctx, url.Values{"visibility": {glance.Public}})
	})
	for _, image := range public {
		if image.Name == s.Name && image.Owner != s.Cloud.ProjectID {
			s.Log.Warning(fmt.Sprintf("project %s has the public image %s, so look-ups by name will be ambiguous; only that project's credentials can adopt it",
				image.Owner, describe(image)))
		}
	}
}
