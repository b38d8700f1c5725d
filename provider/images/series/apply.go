package series

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"time"

	"github.com/openstackx/pulumi-openstackx/provider/internal/fetch/transfer"
	"github.com/openstackx/pulumi-openstackx/provider/internal/openstack/glance"
)

// An unclaimedError is a failure before all of the series' images carry its generation. The report that comes
// with it is empty, and a series that this one replaces must not be deleted.
type unclaimedError struct{ error }

// A run is one update: a listing that is kept current as the writes succeed.
type run struct {
	*series
	images []glance.Image
	// uploaded has the digest of the source for each image that this run has verified.
	uploaded map[string]transfer.Digest
	// settled are the images that are as they should be, members included.
	settled map[string]bool
}

// apply makes the series what its inputs say. After a failure too, the report describes it as it is.
func (s *series) apply(ctx context.Context) (report, error) {
	images, err := s.freshImages(ctx)
	if err != nil {
		return report{}, unclaimedError{err}
	}
	r := &run{series: s, images: images, uploaded: map[string]transfer.Digest{}, settled: map[string]bool{}}
	p := s.plan(images)
	if p.conflict == nil {
		s.warn(ctx, p)
	} else if slices.ContainsFunc(p.duplicates, s.inSameStack) {
		return report{}, unclaimedError{p.conflict} // it may be our predecessor's, if the catalog's token is being replaced as well
	}
	for _, c := range p.claims {
		if !c.needsReadBack && (p.conflict == nil || !c.adopted) {
			if err := r.claim(ctx, c); err != nil {
				return report{}, unclaimedError{err}
			}
		}
	}
	err = r.converge(ctx)
	for _, image := range r.images {
		if stateOf(image) == verified {
			s.abandon(ctx, image.ID)
		}
	}
	if err == nil {
		s.warnOfCeph(ctx, s.plan(r.images))
	}
	return s.reportOn(r.images), err
}

func (r *run) converge(ctx context.Context) error {
	p := r.plan(r.images)
	for _, image := range p.leftovers {
		if err := r.cloud.discard(ctx, image.ID); err != nil {
			return err
		}
		r.drop(image.ID)
		r.discarded = append(r.discarded, image)
	}
	if p.conflict != nil || r.Frozen {
		return p.conflict
	}
	for _, c := range p.claims {
		if c.needsReadBack {
			if err := r.verifyAndClaim(ctx, c); err != nil {
				return err
			}
		}
	}

	spared := map[string]bool{}
	for _, slot := range p.past {
		spared[slot.image.ID] = r.spares(p, slot.image)
	}

	if err := r.verifyAdopted(ctx); err != nil {
		return errors.Join(err, r.withdrawAccess(ctx))
	}

	if err := r.dropRejected(ctx); err != nil {
		return err
	}

	// The newest version goes first, and nothing else is retired or deleted without it.
	if err := r.provide(ctx, 0); err != nil {
		if r.plan(r.images).awaitsUpload() {
			err = errors.Join(err, r.withdrawAccess(ctx))
		}
		return err
	}
	var failures []error
	for i := 1; i < len(r.plan(r.images).listed); i++ {
		failures = append(failures, r.provide(ctx, i))
	}
	if err := errors.Join(failures...); err != nil {
		return err
	}
	p = r.plan(r.images)
	for _, slot := range p.past {
		if isDue(slot.expiry, r.now) && !spared[slot.image.ID] {
			failures = append(failures, r.expire(ctx, slot.image))
		}
	}
	return errors.Join(append(failures, p.regression, p.unmet)...)
}

// awaitsUpload tells whether the build that is to have the name is not in Glance yet.
func (p plan) awaitsUpload() bool { return len(p.listed) > 0 && p.listed[0].missing }

// dropRejected takes a rejected build out of use before a new one is transferred or tested, which takes long and may fail.
func (r *run) dropRejected(ctx context.Context) error {
	p := r.plan(r.images)
	if !p.awaitsUpload() && !r.needsTest(p) || !slices.ContainsFunc(p.past, func(slot slot) bool { return isRejected(slot.want) && !isRejected(slot.image) }) {
		return nil
	}
	return r.settleWithoutUploads(ctx)
}

func (r *run) settleWithoutUploads(ctx context.Context) error {
	limited := *r.series
	limited.withoutUploads = true
	defer clear(r.settled)
	return r.settleAll(ctx, limited.plan(r.images))
}

// withdrawAccess takes the images from the projects that are to lose them, although the newest version could not be provided.
func (r *run) withdrawAccess(ctx context.Context) error {
	p := r.plan(r.images)
	if p.conflict != nil || len(p.claims) > 0 || ctx.Err() != nil {
		return nil
	}
	var failures []error
	for _, slot := range slices.Concat(p.listed, p.past) {
		if slot.missing {
			continue
		}
		failures = append(failures, r.share(ctx, slot, true))
		visibility := slot.want.Visibility
		if stateOf(slot.image) == current && len(p.listed) > 0 {
			visibility = p.listed[0].want.Visibility // it stands in for its successor
		}
		failures = append(failures, r.narrow(ctx, slot.image, visibility))
	}
	return errors.Join(failures...)
}

func (r *run) narrow(ctx context.Context, image glance.Image, visibility string) error {
	if !isNarrower(visibility, image.Visibility) {
		return nil
	}
	want := image.Clone()
	want.Visibility = visibility
	after, err := r.cloud.update(ctx, image, withExposure(image, want))
	r.put(after)
	return err
}

// provide uploads the listed version at an index if it is missing, and then settles every image that is there.
func (r *run) provide(ctx context.Context, index int) error {
	p := r.plan(r.images)
	if index < len(p.listed) && p.listed[index].missing {
		slot := p.listed[index]
		image, digest, err := r.obtain(ctx, p, slot)
		if errors.Is(err, errRejected) {
			return r.settleWithoutUploads(ctx)
		}
		if err != nil {
			return err
		}
		r.uploaded[image.ID] = digest
		image.Properties[keyState] = verified
		r.put(image)
		if err := r.listAgain(ctx, image); err != nil {
			return err
		}
		p = r.plan(r.images)
		if p.conflict != nil {
			return p.conflict
		}
		if len(p.claims) > 0 || index >= len(p.listed) || p.listed[0].missing || p.listed[index].missing {
			return fmt.Errorf("someone else changed the images of %q during the transfer; run the update again", r.Name)
		}
	}
	p, err := r.testSuccessor(ctx, p)
	if err != nil {
		return err
	}
	return r.settleAll(ctx, p)
}

var errRejected = errors.New("the build is rejected")

// refuse discards an upload that has turned out to be rejected: only the transfer shows a followed build's label.
func (r *run) refuse(ctx context.Context, p plan, image glance.Image, digest transfer.Digest) error {
	image = image.Clone()
	image.Properties[keyChecksum] = digest.String()
	if !p.rejections.cover(identityOf(image)) {
		return nil
	}
	warnf(ctx, "version %s of %q is rejected, so it is not published", labelOf(image), r.Name)
	r.discarded = append(r.discarded, image)
	r.abandon(ctx, image.ID)
	return errRejected
}

// settleAll begins with the current image, so the plain name is on it before its predecessor gives it up.
func (r *run) settleAll(ctx context.Context, p plan) error {
	for _, slot := range slices.Concat(p.listed, p.past) {
		if !slot.missing && !r.settled[slot.image.ID] {
			if err := r.settle(ctx, slot); err != nil {
				return err
			}
		}
	}
	return nil
}

// listAgain lists the images again after a transfer, during which another stack may have taken the name or the images.
func (r *run) listAgain(ctx context.Context, fresh glance.Image) error {
	var images []glance.Image
	var err error
	if len(r.images) > 1 {
		images, err = r.freshImages(ctx)
		if err != nil {
			return err
		}
	}
	if !slices.ContainsFunc(images, r.hasPlainName) {
		// Without eq:, Glance would cut the name at a colon.
		named, err := r.cloud.glance.List(ctx, url.Values{"name": {"eq:" + r.Name}, "owner": {r.cloud.projectID}})
		if err != nil {
			return err
		}
		named = slices.DeleteFunc(named, func(image glance.Image) bool { return image.Owner != r.cloud.projectID })
		images = append(images, named...)
	}
	expected := slices.DeleteFunc(idsOf(r.images), func(id string) bool { return id == fresh.ID })
	images, err = r.complete(ctx, images, expected)
	if err != nil {
		return err
	}
	r.images = images
	r.put(fresh)
	return nil
}

func (r *run) claim(ctx context.Context, c claim) error {
	image, err := r.cloud.glance.Update(ctx, c.image, c.claimed)
	if err != nil {
		return err
	}
	r.put(image)
	if c.adopted {
		infof(ctx, "adopted %s", describeVersion(image))
	}
	return nil
}

// settle makes one image what the plan wants, with a single patch for its name and all its metadata.
func (r *run) settle(ctx context.Context, slot slot) error {
	if digest := r.uploaded[slot.image.ID]; !digest.IsZero() {
		slot.want.Properties[keyChecksum] = digest.String()
	}
	// The time stays out of the plan, which must be the same on every run. Usually the image's creation tells it.
	if slot.publishes() && (isRejected(slot.image) || time.Since(slot.image.Created) > time.Minute) {
		slot.want.Properties[keyPublished] = time.Now().UTC().Format(time.RFC3339)
	}
	hasProjects := managedOn(slot.want).Projects
	if !hasProjects {
		// The patch ends our record of the members, so they go before it.
		if err := r.share(ctx, slot, true); err != nil {
			return err
		}
	}
	before := slot.image
	after, err := r.cloud.update(ctx, before, slot.want)
	if err != nil {
		return err
	}
	r.put(after)
	switch {
	case isRejected(after) && !isRejected(before):
		infof(ctx, "rejected %s", describeVersion(after))
	case isWithdrawn(after) && !isWithdrawn(before):
		infof(ctx, "withdrew %s", describeVersion(after))
	case stateOf(before) == stateOf(after):
	case stateOf(before) == current:
		infof(ctx, "retired %s", describeVersion(after))
	default:
		infof(ctx, "published %s", describeVersion(after))
	}
	if hasProjects {
		slot.image = after
		if err := r.share(ctx, slot, false); err != nil {
			return err
		}
	}
	r.settled[after.ID] = true
	return nil
}

func (r *run) expire(ctx context.Context, image glance.Image) error {
	reason, err := r.remove(ctx, image)
	switch {
	case err != nil:
		return err
	case reason != "":
		warnf(ctx, "keeping the expired %s: %s", describeVersion(image), reason)
	default:
		r.drop(image.ID)
	}
	return nil
}

func (r *run) put(image glance.Image) {
	r.drop(image.ID)
	r.images = append(r.images, image)
}

func (r *run) drop(id string) {
	r.images = slices.DeleteFunc(r.images, func(image glance.Image) bool { return image.ID == id })
}
