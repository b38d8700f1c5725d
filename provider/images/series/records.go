package series

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"strconv"
	"strings"
	"time"

	"github.com/openstackx/pulumi-openstackx/provider/internal/openstack/glance"
)

// The Glance properties in which a series keeps its records. They are a stored format: see docs/image-series.md.
const (
	// RecordPrefix starts every such key.
	RecordPrefix = "openstackx_"

	// keyImage repeats the image's ID. Nova and Cinder copy every property to a snapshot, these included,
	// and this is what tells the copy from the image.
	keyImage      = RecordPrefix + "image"
	keySeries     = RecordPrefix + "series"
	keyMark       = RecordPrefix + "mark"
	keyGeneration = RecordPrefix + "generation"
	keyStack      = RecordPrefix + "stack"
	keyState      = RecordPrefix + "state"
	keySequence   = RecordPrefix + "sequence"
	keyVersion    = RecordPrefix + "version"
	keyChecksum   = RecordPrefix + "checksum"
	keySource     = RecordPrefix + "source"
	keyManaged    = RecordPrefix + "managed"
	// keyReplaced is on a followed build, and has the start of the digests of the builds before it.
	keyReplaced = RecordPrefix + "replaced"
	// keyReadBack is on an adopted image whose bytes are a download's, unchanged. It is the digest that they turned out to have.
	keyReadBack = RecordPrefix + "read_back"
	// keySigned is the fingerprint of the key that signed the checksums file with the build's digest.
	keySigned = RecordPrefix + "signed"
	// keyConverted is on a raw image that the series made from a qcow2.
	keyConverted = RecordPrefix + "converted"
	// keyExposed is on an image that other projects could see at some time.
	keyExposed = RecordPrefix + "exposed"
	// keyPublished is when the image first got the plain name, or got it back after a rejection, unless that was at its creation.
	keyPublished = RecordPrefix + "published"
	// keyRejected is on an image that must not have the name.
	keyRejected = RecordPrefix + "rejected"
	// keyRejections is on the current image. See [rejections].
	keyRejections = RecordPrefix + "rejections"
	// keyFetched is on a staging image whose bytes Glance downloads, so that a later run does not take them for verified.
	keyFetched = RecordPrefix + "fetched"
)

// Properties that SCS-0102 or the OSISM image manager define.
const (
	keyBuildDate        = "image_build_date"
	KeyImageSource      = "image_source"
	keyInternalVersion  = "internal_version"
	KeyProvidedUntil    = "provided_until"
	keyPurpose          = "os_purpose"
	keyUpstreamChecksum = "upstream_checksum"
	keyValidity         = "uuid_validity"
)

// DerivedProperties are those that a series sets unless the inputs do.
var DerivedProperties = []string{keyBuildDate, KeyImageSource, keyInternalVersion, keyUpstreamChecksum}

// The values of keyState.
const (
	staging = "staging"
	// verified exists only in memory, between the check of an upload and its publication.
	verified = "verified"
	current  = "current"
	retired  = "retired"
)

// newToken returns a catalog's token or a series' generation.
func newToken() string { return strings.ToLower(rand.Text()) }

// HasRecords tells whether a series has written its records on this very image, and not on one that it is a snapshot of.
func HasRecords(image glance.Image) bool {
	return image.ID != "" && image.Properties[keyImage] == image.ID
}

// NameOf returns the plain name that an image records.
func NameOf(image glance.Image) string { return image.Properties[keySeries] }

func publishedAt(image glance.Image) time.Time {
	if published, err := time.Parse(time.RFC3339, image.Properties[keyPublished]); err == nil {
		return published
	}
	return image.Created
}

// setRecord removes the record if the value is empty.
func setRecord(image glance.Image, key, value string) {
	image.Properties[key] = value
	if value == "" {
		delete(image.Properties, key)
	}
}

func stateOf(image glance.Image) string { return image.Properties[keyState] }

func labelOf(image glance.Image) string {
	return cmp.Or(image.Properties[keyVersion], image.Properties[keyInternalVersion])
}

// sequenceOf counts publications under the plain name. An image that never had it from us has 0.
func sequenceOf(image glance.Image) int {
	sequence, _ := strconv.Atoi(image.Properties[keySequence])
	return sequence
}

// withOwner returns the image with the records that make it the series'.
func (s *series) withOwner(image glance.Image) glance.Image {
	image = image.Clone()
	image.Properties[keyImage] = image.ID
	image.Properties[keySeries] = s.Name
	image.Properties[keyMark] = s.Mark
	image.Properties[keyGeneration] = s.generation
	image.Properties[keyStack] = s.Stack
	return image
}

// release returns the image with no stack as its owner. The catalog's token stays, so that the same catalog needs no adopt.
func release(image glance.Image) glance.Image {
	image = image.Clone()
	delete(image.Properties, keyGeneration)
	delete(image.Properties, keyStack)
	return image
}

// managed lists what the series has set on an image. Only that is taken away when the inputs no longer ask for it.
type managed struct {
	Properties []string `json:"properties,omitempty"`
	Tags       []string `json:"tags,omitempty"`
	MinDisk    bool     `json:"minDisk,omitempty"`
	MinRAM     bool     `json:"minRam,omitempty"`
	Protected  bool     `json:"protected,omitempty"`
	Projects   bool     `json:"projects,omitempty"`
}

func managedOn(image glance.Image) managed {
	var record managed
	if json.Unmarshal([]byte(image.Properties[keyManaged]), &record) != nil {
		return managed{}
	}
	return record
}

func (m managed) String() string {
	text, _ := json.Marshal(m) // strings and booleans always encode
	return string(text)
}

// parseDay reads a date of the form YYYY-MM-DD, with or without a time after it.
func parseDay(text string) (time.Time, bool) {
	const length = len(time.DateOnly)
	if len(text) > length && (text[length] == ' ' || text[length] == 'T') {
		text = text[:length]
	}
	day, err := time.Parse(time.DateOnly, text)
	return day, err == nil
}
