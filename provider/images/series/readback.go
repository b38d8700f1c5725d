package series

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/openstackx/pulumi-openstackx/provider/internal/fetch/transfer"
	"github.com/openstackx/pulumi-openstackx/provider/internal/openstack/glance"
)

// This file verifies the images that a series did not upload itself.

// unverified tells whether an image is about to be recorded as a build that nothing has compared it with.
// That happens when it is adopted, or later, when the inputs list a version of the adopted history.
func (p plan) unverified(slot slot) bool {
	image, digest := slot.image, slot.version.Digest()
	if i := slices.IndexFunc(p.claims, func(c claim) bool { return c.image.ID == image.ID }); i >= 0 {
		if p.claims[i].needsReadBack {
			return false
		}
		image = p.claims[i].image
	}
	compared := digest == storedDigest(image, digest.Algorithm) || digest.String() == image.Properties[keyChecksum] ||
		readBackDigest(image).Algorithm == digest.Algorithm
	if c := slot.version.copy; c != nil {
		compared = compared || c.Build.Hash == hashOfBytes(image).String()
	}
	return !slot.missing && !digest.IsZero() && !compared
}

func readBackDigest(image glance.Image) transfer.Digest {
	digest, _ := transfer.ParseDigest(image.Properties[keyReadBack])
	return digest
}

// surelyAltered tells whether the inputs show that an image was unpacked or converted, so that its bytes are not the download's.
func (s *series) surelyAltered(v Version, image glance.Image) bool {
	format := s.sourceFormat(v)
	return v.compressed() || format != "" && format != image.DiskFormat
}

// sourceFormat is the format of a version's download as far as the inputs show it, or "".
func (s *series) sourceFormat(v Version) string {
	if v.copy != nil {
		return v.copy.Build.Format
	}
	name, _, _ := strings.Cut(v.location(), "?")
	if s.DiskFormat == "" && strings.HasSuffix(name, ".qcow2") {
		return string(transfer.QCOW2)
	}
	return s.DiskFormat
}

func (s *series) needsReadBack(p plan, slot slot) bool {
	return slot.version != nil && p.unverified(slot) && !s.surelyAltered(*slot.version, slot.image)
}

// verifyAdopted goes on until every listed image is checked: one of the history may stand in for a wrong one.
func (r *run) verifyAdopted(ctx context.Context) error {
	checked := map[string]bool{}
	for {
		p := r.plan(r.images)
		i := slices.IndexFunc(p.listed, func(slot slot) bool { return r.needsReadBack(p, slot) && !checked[slot.image.ID] })
		if i < 0 {
			return nil
		}
		checked[p.listed[i].image.ID] = true
		if err := r.readBack(ctx, p.listed[i].image, *p.listed[i].version); err != nil {
			return err
		}
	}
}

// readBack records an image's true digest. If that is not the version's, the next plan uploads the version again.
func (r *run) readBack(ctx context.Context, image glance.Image, v Version) error {
	wanted := v.Digest()
	actual, err := r.hashOf(ctx, image, wanted.Algorithm)
	if err != nil {
		return fmt.Errorf("cannot verify the adopted %s: %w", describeVersion(image), err)
	}
	if actual != wanted && v.copy == nil {
		mismatch := fmt.Sprintf("the adopted %s has the digest %s, not %s", describeVersion(image), actual, wanted)
		source, err := transfer.Inspect(ctx, transfer.Request{Source: v.location(), Checksum: wanted})
		if err != nil {
			return fmt.Errorf("%s, and its source cannot be read: %w. "+
				"If Glance converted the image, set diskFormat to the source's format", mismatch, err)
		}
		if source.Compression != "" || image.DiskFormat == string(transfer.Raw) && source.Format != transfer.Raw {
			warnOfAltered(ctx, image)
			return nil
		}
		warnf(ctx, "%s, so the version is uploaded again", mismatch)
	}
	want := image.Clone()
	want.Properties[keyReadBack] = actual.String()
	return r.claim(ctx, claim{image: image, claimed: want})
}

// verifyAndClaim adopts an image that no tool manages if its bytes, read back, are the newest version's.
func (r *run) verifyAndClaim(ctx context.Context, c claim) error {
	wanted := checksumOf(c.claimed)
	actual, err := r.hashOf(ctx, c.image, wanted.Algorithm)
	if err != nil {
		return err
	}
	if actual != wanted {
		return fmt.Errorf("%w. Its digest is %s, but the checksum is %s", r.nameTakenError(c.image), actual, wanted)
	}
	return r.claim(ctx, c)
}

func warnOfAltered(ctx context.Context, image glance.Image) {
	warnf(ctx, "%s is accepted unverified, because it was unpacked or converted and the checksum is of the download; "+
		"to have it uploaded again, delete it or give the version a new label", describe(image))
}
