package series

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/openstackx/pulumi-openstackx/provider/internal/fetch"
	"github.com/openstackx/pulumi-openstackx/provider/internal/fetch/transfer"
)

// Latest is the label of a version that follows its checksums file.
const Latest = "latest"

// VersionOf is one build that an entry offers. In the catalog its texts may be unknown or secret; in a series they are strings.
type VersionOf[Text any] struct {
	Label Text `pulumi:"version,optional"`
	// One of URL and File is where the bytes are read from, after mirrors have been applied.
	URL  Text `pulumi:"url,optional"`
	File Text `pulumi:"file,optional"`
	// Origin is the publisher's URL, if the bytes are read from a mirror.
	Origin       Text `pulumi:"origin,optional"`
	Checksum     Text `pulumi:"checksum,optional"`
	ChecksumsURL Text `pulumi:"checksumsUrl,optional"`
	BuildDate    Text `pulumi:"buildDate,optional"`
	// ID is a fixed Glance ID.
	ID     string `pulumi:"imageId,optional"`
	Hidden bool   `pulumi:"hidden,optional"`
	// Visibility and Properties win over those of the entry.
	Visibility string            `pulumi:"visibility,optional"`
	Properties map[string]string `pulumi:"properties,optional"`

	// Place is where the version was declared, for the catalog's messages.
	Place string
	// SignatureURL is only for the catalog, which reads the checksums file.
	SignatureURL Text
	// Resolved is stored apart, in [Args].
	Resolved Resolved
	// modified is the day that the source gives for the build. Only a transfer finds that out.
	modified string
	// copy is where the bytes are read from, in place of URL and File.
	copy *Copy
	// standsIn is the ID of the image that the version describes, if the inputs do not list it.
	standsIn string
}

// Version is one build that a series offers.
type Version VersionOf[string]

// Resolved is the digest of a version that has no checksum in its inputs: from its checksums file, or of its local file.
type Resolved struct {
	Checksum string `pulumi:"checksum,optional"`
	// Fingerprint identifies what the digest was read from.
	Fingerprint string `pulumi:"fingerprint,optional"`
	// Day is the date in the name under which the checksums file lists the digest, if the bytes come from a mirror.
	Day string `pulumi:"day,optional"`
	// Signed says that the checksums file counts only with a good signature.
	Signed bool `pulumi:"signed,optional"`
	// Signer is the fingerprint of the key, and SignedOn the day, of the signature that this run has read.
	Signer   string `pulumi:"signer,optional"`
	SignedOn string `pulumi:"signedOn,optional"`
	// Problem says why that could not be read in this run. Checksum is then the last one that was read, if any.
	Problem string `pulumi:"problem,optional"`
	// Permanent says that the problem is not transient.
	Permanent bool `pulumi:"mistake,optional"`
}

// canWait tells whether the current build may stay while the problem lasts. It may not if the source could never be
// read and the problem looks like a typo.
func (r Resolved) canWait() bool { return r.Checksum != "" || !r.Permanent }

// Labelled tells whether the label identifies the build. Otherwise only its content does.
func (v Version) Labelled() bool { return v.Label != "" && v.Label != Latest }

// follows tells whether the version moves with its checksums file.
func (v Version) follows() bool { return !v.Labelled() && v.Checksum == "" && v.ChecksumsURL != "" }

func (v Version) location() string { return cmp.Or(v.URL, v.File) }

// Digest is what the source must hash to. It is zero if that is not known.
func (v Version) Digest() transfer.Digest {
	digest, _ := transfer.ParseDigest(cmp.Or(v.Checksum, v.Resolved.Checksum))
	return digest
}

// PrivateSource is SCS-0102's image_source for a source that users are not told.
const PrivateSource = "private"

// ImageSource returns SCS-0102's image_source: the one among the declared properties, or else the publisher's URL.
// Everyone who sees the image can read it, so it has no user, password or query.
func (v Version) ImageSource(declared map[string]string) string {
	source, isDeclared := declared[KeyImageSource]
	if !isDeclared {
		source = cmp.Or(v.Origin, v.URL, PrivateSource)
	}
	return fetch.Redact(source)
}

// CheckTransport refuses a download that anyone on the network could replace, together with its checksum if it has one.
func (v Version) CheckTransport() error {
	switch {
	case !fetch.IsPlainHTTP(v.URL) || v.Checksum != "":
		return nil
	case v.ChecksumsURL == "":
		return fmt.Errorf("%s: %w", fetch.Redact(v.URL), transfer.PlainHTTPError{})
	case fetch.IsPlainHTTP(v.ChecksumsURL) && !v.Resolved.Signed:
		return fmt.Errorf("%s and its checksums file both come over plain HTTP, so anyone on the network could replace the image; "+
			"use https, give a checksum or signingKeys, or set allowUnverified", fetch.Redact(v.URL))
	}
	return nil
}

// compressed judges by the name, for when the bytes are not at hand.
func (v Version) compressed() bool { return transfer.CompressionByName(v.location()) != "" }

// LookupFingerprint identifies the look-up of the version in its checksums file. It leaves queries out, because a signed
// URL changes while it names the same file.
func (v Version) LookupFingerprint() string {
	return fingerprint(v.Label, fetch.Redact(cmp.Or(v.Origin, v.location())), fetch.Redact(v.ChecksumsURL))
}

func (v Version) sourceFingerprint() string { return fingerprint(cmp.Or(v.Origin, v.location())) }

// fingerprint identifies some locations without revealing them. A new password leaves it as it is.
func fingerprint(locations ...string) string {
	hash := sha256.New()
	for _, location := range locations {
		if parsed, err := url.Parse(location); err == nil && parsed.User != nil {
			parsed.User = nil
			location = parsed.String()
		}
		hash.Write([]byte(location + "\x00"))
	}
	return hex.EncodeToString(hash.Sum(nil)[:12])
}

// newestFirst returns the versions in the order of their labels.
func newestFirst(versions []Version) []Version {
	return slices.SortedStableFunc(slices.Values(versions), func(a, b Version) int { return CompareLabels(b.Label, a.Label) })
}

var labelParts = regexp.MustCompile(`[0-9]+|[^0-9]+`)

// CompareLabels orders labels naturally, 1.9 before 1.10, with latest last.
func CompareLabels(a, b string) int {
	switch {
	case a == b:
		return 0
	case a == Latest:
		return 1
	case b == Latest:
		return -1
	}
	byParts := slices.CompareFunc(labelParts.FindAllString(a, -1), labelParts.FindAllString(b, -1), func(x, y string) int {
		xNumber, yNumber := x[0] >= '0' && x[0] <= '9', y[0] >= '0' && y[0] <= '9'
		switch {
		case xNumber && yNumber:
			x, y = strings.TrimLeft(x, "0"), strings.TrimLeft(y, "0")
			return cmp.Or(cmp.Compare(len(x), len(y)), cmp.Compare(x, y))
		case xNumber:
			return -1
		case yNumber:
			return 1
		}
		return cmp.Compare(x, y)
	})
	return cmp.Or(byParts, cmp.Compare(a, b))
}
