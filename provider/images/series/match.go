package series

import (
	"cmp"
	"slices"

	"github.com/openstackx/pulumi-openstackx/provider/internal/fetch/transfer"
	"github.com/openstackx/pulumi-openstackx/provider/internal/openstack/glance"
)

// comparison is what an image's records say about its content.
type comparison int

const (
	undecided comparison = iota
	same
	different
)

// checksumOf is the digest of the source from which the image was made, if it was recorded.
func checksumOf(image glance.Image) transfer.Digest {
	digest, _ := transfer.ParseDigest(cmp.Or(image.Properties[keyChecksum], image.Properties[keyUpstreamChecksum]))
	return digest
}

// PublishedDigests returns the digests that a project's images record for the published builds of a name and label.
// For a version that must be signed, only those count that one of signers signed.
func PublishedDigests(images []glance.Image, name string, v Version, signers ...string) []string {
	var digests []string
	for _, image := range slices.SortedFunc(slices.Values(images), newerFirst) {
		records := image.Properties
		published := HasRecords(image) && image.HasData() && stateOf(image) != staging
		trusted := records[keyChecksum] != "" && (!v.Resolved.Signed || slices.Contains(signers, records[keySigned]))
		if published && trusted && records[keySeries] == name && labelOf(image) == v.Label {
			digests = append(digests, records[keyChecksum])
		}
	}
	return digests
}

// storedDigest is Glance's own hash of the image, if it took one with that algorithm.
func storedDigest(image glance.Image, algorithm transfer.Algorithm) transfer.Digest {
	switch {
	case image.HashValue != "" && image.HashAlgo == string(algorithm):
		return transfer.Digest{Algorithm: algorithm, Hex: image.HashValue}
	case image.MD5 != "" && algorithm == transfer.MD5:
		return transfer.Digest{Algorithm: algorithm, Hex: image.MD5}
	}
	return transfer.Digest{}
}

func (s *series) compareContent(v Version, image glance.Image) comparison {
	wanted := v.Digest()
	recorded, stored, readBack := checksumOf(image), storedDigest(image, wanted.Algorithm), readBackDigest(image)
	// Unpacking, or a conversion, leaves the stored bytes other than the source's.
	altered := v.compressed() || image.DiskFormat != s.DiskFormat && (s.DiskFormat != "" || image.DiskFormat == "raw")
	switch {
	case wanted.IsZero():
		return undecided
	case v.copy != nil && v.copy.Build != nil && v.copy.Build.Hash == hashOfBytes(image).String():
		return same
	case readBack.Algorithm == wanted.Algorithm && readBack != wanted:
		return different
	case wanted == stored, wanted == readBack, wanted.String() == image.Properties[keyChecksum]:
		return same
	case !stored.IsZero() && !altered:
		return different // even if upstream_checksum agrees: the manager writes it without checking
	case wanted == recorded:
		return same
	case wanted.Algorithm == recorded.Algorithm:
		return different
	}
	return undecided
}

// holds tells whether the image is the build that the version asks for.
func (s *series) holds(image glance.Image, v Version) bool {
	if v.standsIn != "" || v.copy != nil && v.copy.Build == nil {
		return v.standsIn != "" && v.standsIn == image.ID
	}
	content := s.compareContent(v, image)
	if !image.HasData() || content == different || v.ID != "" && v.ID != image.ID {
		return false
	}
	// An adopted image without a recorded digest goes by its label or source, until it is read back.
	inherited := image.Properties[keyChecksum] == "" && image.Properties[keySource] == ""
	switch {
	case v.Labelled() && labelOf(image) == v.Label:
		return content == same || v.Digest().IsZero() || inherited
	case v.Labelled():
		return content == same && image.Properties[keyVersion] == "" // it only gains a label
	case content == same:
		return true
	case v.ChecksumsURL != "" && v.Checksum == "", v.Resolved.Problem != "":
		return false
	case v.Digest().IsZero() && !inherited:
		return image.Properties[keySource] == v.sourceFingerprint()
	}
	return inherited && stateOf(image) == current && image.Properties[KeyImageSource] == v.ImageSource(nil)
}

// needsConversion tells whether convertTo asks for the image's build in another format. Glance cannot change stored data.
func (a Args) needsConversion(image glance.Image) bool {
	return a.ConvertTo != "" && image.DiskFormat == string(transfer.QCOW2)
}

// storedFormat is the format in which Glance is sent a source's disk.
func (a Args) storedFormat(source string) string {
	if source == string(transfer.QCOW2) {
		return cmp.Or(a.ConvertTo, source)
	}
	return source
}

// unconverted returns the image of a version that is only uploaded again to convert it.
func (s *series) unconverted(p plan, v Version) (glance.Image, bool) {
	for _, slot := range p.past {
		if s.needsConversion(slot.image) && s.holds(slot.image, v) {
			return slot.image, true
		}
	}
	return glance.Image{}, false
}

// recordBuild writes on an image which build it is.
func recordBuild(image glance.Image, v Version) {
	if v.standsIn != "" {
		return
	}
	if v.Labelled() {
		image.Properties[keyVersion] = v.Label
	}
	if digest := v.Digest(); !digest.IsZero() {
		image.Properties[keyChecksum] = digest.String()
	}
	if v.Resolved.Problem == "" {
		image.Properties[keySource] = v.sourceFingerprint()
	}
	if v.Resolved.Problem == "" && v.Resolved.Signer != "" {
		image.Properties[keySigned] = v.Resolved.Signer
	}
}
