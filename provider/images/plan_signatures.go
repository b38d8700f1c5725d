package images

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/openstackx/pulumi-openstackx/provider/internal/component/input"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component/problem"
	"github.com/openstackx/pulumi-openstackx/provider/internal/fetch/pgp"
)

// readKeys reads the entry's signing keys, and refuses keys or signatures that would verify nothing.
func (e *entry) readKeys(ctx context.Context, problems *problem.List) {
	given := e.signingKeys
	for _, v := range e.Versions {
		switch {
		case v.SignatureURL.Set && !v.ChecksumsURL.Set:
			problems.Addf(v.SignatureURL.Path, "is the signature of a checksums file, and there is none; give checksumsUrl, or remove it")
		case v.SignatureURL.Set && !given.Set:
			problems.Addf(v.SignatureURL.Path, "needs the keys to trust; give the publisher's public key in signingKeys")
		case given.Set && !v.ChecksumsURL.Set && (!v.Checksum.Set || !slices.ContainsFunc(e.Versions, version.hasChecksumsFile)):
			problems.Addf(given.Path, "verifies a checksums file, and %s has none; give checksumsUrl, or remove the keys", v.Place)
		}
	}
	if given.Known() && len(given.V) == 0 {
		problems.Addf(given.Path, "is empty; give at least one public key, or remove the input")
	}
	for _, key := range input.Items(given) {
		if key.Known() {
			keys, err := pgp.ReadKeys(ctx, key.V)
			problems.Add(key.Path, err)
			e.keys = append(e.keys, keys...)
		}
	}
}

// signers returns the fingerprints of the entry's keys of which no copy is revoked.
func (e entry) signers() []string {
	var revoked pgp.Keys
	for _, key := range e.keys {
		if key.Revoked(time.Now()) {
			revoked = append(revoked, key)
		}
	}
	return slices.DeleteFunc(e.keys.Fingerprints(), func(signer string) bool { return slices.Contains(revoked.Fingerprints(), signer) })
}

func (v version) hasChecksumsFile() bool { return v.ChecksumsURL.Set }

// trust says what vouches for the builds of a preset, or of an entry with keys of its own. It is empty for other entries.
func (e entry) trust() string {
	subject := e.Name
	if e.preset != nil {
		subject += " (preset " + e.preset.ID + ")"
	}
	switch {
	case e.Frozen || e.Copy.Set || e.signingKeys.Unknown:
	case len(e.keys) > 0:
		return fmt.Sprintf("%s is signed: its checksums file must have a signature by the key %s", subject, strings.Join(e.keys.Fingerprints(), " or "))
	case e.preset != nil && slices.ContainsFunc(e.Versions, version.hasChecksumsFile):
		return subject + " is not signed: its checksums file is trusted for the server that it comes from"
	case e.preset != nil && slices.ContainsFunc(e.Versions, func(v version) bool { return !v.Checksum.Set }):
		return subject + " is not signed: the preset's key does not hold for a source of your own"
	}
	return ""
}
