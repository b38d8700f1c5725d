package series

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/openstackx/pulumi-openstackx/provider/internal/catalog/osism"
	"github.com/openstackx/pulumi-openstackx/provider/internal/openstack/glance"
)

// A claim puts the series' records on an image.
type claim struct {
	image, claimed glance.Image
	// adopted is false if the image is the series' already and only its records are out of date.
	adopted bool
	// needsReadBack says that only the image's bytes can show whether it matches.
	needsReadBack bool
}

// ownership sorts images by who owns them.
type ownership struct {
	own        []glance.Image // as they are once claimed
	claims     []claim
	duplicates []glance.Image // have the plain name and are not ours
}

// owns tells whether an image of the project belongs to the series.
func (s *series) owns(image glance.Image) bool {
	mark := image.Properties[keyMark]
	ourMark := mark != "" && (mark == s.Mark || mark == s.formerMark)
	if slices.Contains(s.knownIDs, image.ID) && (mark == "" || ourMark) {
		return true // even if someone has removed records
	}
	return ourMark && HasRecords(image) && image.Properties[keySeries] == s.Name
}

// reclaims tells whether adoption may take an image that has records: one that a series has released, or that this stack made.
func (s *series) reclaims(image glance.Image) bool {
	stack := image.Properties[keyStack]
	return image.Properties[keySeries] == s.Name && (stack == "" || stack == s.Stack || slices.Contains(s.AdoptFrom, stack))
}

// inSameStack tells whether a series of this name and stack has the image.
func (s *series) inSameStack(image glance.Image) bool {
	return HasRecords(image) && image.Properties[keySeries] == s.Name && image.Properties[keyStack] == s.Stack
}

// fromManager tells whether the OSISM image manager uploaded the image for this name.
func (s *series) fromManager(image glance.Image) bool {
	if !image.HasData() || !slices.Contains(image.Tags, cmp.Or(s.ManagedTag, osism.ManagedTag)) {
		return false
	}
	if image.Name == s.Name {
		return true
	}
	label, prefixed := strings.CutPrefix(image.Name, s.Name+cmp.Or(s.Separator, " ")+"(")
	label, suffixed := strings.CutSuffix(label, ")")
	// "Ubuntu (minimal)" may be a definition of its own, so the name alone is not enough.
	family := cmp.Or(image.Properties["image_name"], image.Properties["image_description"])
	return prefixed && suffixed && (family == s.Name || label == image.Properties[keyInternalVersion])
}

// concerns tells whether an image of the project may belong to the series or be in its way.
func (s *series) concerns(image glance.Image) bool {
	return image.Name == s.Name || image.Properties[keySeries] == s.Name || slices.Contains(s.knownIDs, image.ID) ||
		s.Adopt && s.fromManager(image)
}

// ownershipOf decides which of the project's images the series has, takes over, or must leave alone.
func (s *series) ownershipOf(images []glance.Image) ownership {
	var o ownership
	adopt := s.Adopt && !s.Frozen
	for _, image := range images {
		switch {
		case s.owns(image):
			o.take(claim{image: image, claimed: s.asMember(image)})
		case adopt && HasRecords(image) && s.reclaims(image), adopt && !HasRecords(image) && s.fromManager(image):
			o.take(claim{image: image, claimed: s.asMember(image), adopted: true})
		case image.Name == s.Name:
			o.duplicates = append(o.duplicates, image)
		}
	}
	if adopt && len(o.duplicates) == 1 && !slices.ContainsFunc(o.own, s.hasPlainName) {
		if foreign, matches := s.claimForeign(o.duplicates[0]); matches {
			o.take(foreign)
			o.duplicates = nil
		}
	}
	return o
}

func (o *ownership) take(c claim) {
	o.own = append(o.own, c.claimed)
	if len(glance.Changes(c.image, c.claimed)) > 0 {
		o.claims = append(o.claims, c)
	}
}

func (s *series) hasPlainName(image glance.Image) bool { return image.Name == s.Name }

// asMember returns the image with the series as its owner, and with a state in the series if it has none.
func (s *series) asMember(image glance.Image) glance.Image {
	claimed := s.withOwner(image)
	if image.Properties[keyImage] != "" && !HasRecords(image) {
		// These describe the image that this one is a snapshot of.
		for _, key := range []string{
			keyState, keySequence, keyVersion, keyChecksum, keySource, keyManaged, keyReplaced, keyReadBack, keySigned,
			keyBootTest, keyPublished, keyRejected, keyRejections,
		} {
			delete(claimed.Properties, key)
		}
	}
	if stateOf(claimed) == "" {
		claimed.Properties[keyState] = retired
		if s.hasPlainName(image) {
			claimed.Properties[keyState], claimed.Properties[keySequence] = current, "1"
		}
	}
	return claimed
}

// claimForeign adopts an image that neither a series nor the OSISM image manager made,
// but only as the newest version: it is never renamed to make room for another.
func (s *series) claimForeign(image glance.Image) (c claim, matches bool) {
	if HasRecords(image) || image.Properties[keyImage] != "" || !image.HasData() || len(s.Versions) == 0 {
		return claim{}, false
	}
	if s.Copy != nil && s.Copy.Build == nil || s.hasEnded(s.now) {
		return claim{}, false // there is no build to compare it with
	}
	newest := newestFirst(s.Versions)[0]
	c = claim{image: image, claimed: s.asMember(image), adopted: true}
	source := image.Properties[KeyImageSource]
	switch content := s.compareContent(newest, image); {
	case content == different, newest.ID != "" && newest.ID != image.ID:
		return claim{}, false
	case content == same && (s.surelyAltered(newest, image) || newest.Digest() == storedDigest(image, newest.Digest().Algorithm)):
	case !newest.Digest().IsZero() && !newest.compressed():
		c.needsReadBack = true
	case newest.Resolved.Problem != "":
		return claim{}, false
	case newest.Labelled() && labelOf(image) != "":
		if labelOf(image) != newest.Label {
			return claim{}, false
		}
	case source != newest.ImageSource(nil) && (!newest.Digest().IsZero() || source != ""):
		return claim{}, false
	}
	recordBuild(c.claimed, newest)
	return c, true
}

// nameTakenError explains why an image with the plain name is in the way.
func (s *series) nameTakenError(image glance.Image) error {
	stack := image.Properties[keyStack]
	var cause string
	switch {
	case HasRecords(image) && image.Properties[keySeries] != s.Name:
		cause = fmt.Sprintf("is an earlier version of %q, which got that name when it was retired. "+
			"Choose another name, or free this one with `openstack image set --name NAME %s`", image.Properties[keySeries], image.ID)
	case HasRecords(image) && stack != "" && stack != s.Stack:
		cause = fmt.Sprintf("belongs to the stack %s. "+
			"Choose another name or, to take it from that stack, set `adopt: true` and `adoptFrom: [%[1]s]`", stack)
	case HasRecords(image) && !s.Adopt:
		cause = "was made by another catalog of this stack, or by an earlier deployment of this one. Set `adopt: true` to take it over"
	case !s.Adopt:
		cause = "was not made by this stack. Set `adopt: true` to take it over, or choose another name"
	default:
		cause = "cannot be adopted: without the managed tag, it must be the only image of that name and match the newest version. " +
			"Give its checksum, rename it, or choose another name"
	}
	return fmt.Errorf("the image %s already exists and %s", describe(image), cause)
}

func describe(image glance.Image) string { return fmt.Sprintf("%q (%s)", image.Name, image.ID) }
