package images

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/openstackx/pulumi-openstackx/provider/images/series"
	"github.com/openstackx/pulumi-openstackx/provider/internal/catalog"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component/input"
	"github.com/openstackx/pulumi-openstackx/provider/internal/fetch"
	"github.com/openstackx/pulumi-openstackx/provider/internal/fetch/pgp"
	"github.com/openstackx/pulumi-openstackx/provider/internal/fetch/retry"
	"github.com/openstackx/pulumi-openstackx/provider/internal/fetch/transfer"
)

// checksumsTimeout bounds the wait for all checksums files together. It leaves room for one round of retries.
var checksumsTimeout = 40 * time.Second

const requestsPerHost = 32

// A resolver decides which build each version with a checksums file stands for. It serves every back end.
type resolver struct {
	// pinned returns the digest that a version keeps whatever its checksums file says now, or "".
	pinned         func(name string, v series.Version, signers ...string) string
	mayStillChange func(input.Meta) bool
	secrets        fetch.Secrets
}

// resolve fills in Resolved. A failure is recorded there too, since only the back end knows whether it can do without.
func (r resolver) resolve(ctx context.Context, entries []entry) {
	pending := map[*version]*checksumsFile{}
	files := map[string]*checksumsFile{}
	for _, e := range entries {
		for i := range e.Versions {
			v := &e.Versions[i]
			if v.ChecksumsURL.Set && (e.signingKeys.Unknown || v.SignatureURL.Unknown) {
				v.ChecksumsURL.V, v.ChecksumsURL.Unknown = "", true
			}
			if e.Frozen || !v.ChecksumsURL.Known() || v.location().Unknown {
				continue
			}
			v.Resolved = series.Resolved{Fingerprint: v.plain().LookupFingerprint(), Signed: e.signingKeys.Set}
			v.Resolved.Checksum = r.pinned(e.Name, v.plain(), e.signers()...)
			if v.Resolved.Checksum != "" {
				continue
			}
			// Two copies of one key may differ in a revocation, so keys are compared as they were given.
			key := fmt.Sprintf("%q %q %q", v.ChecksumsURL.V, v.SignatureURL.V, e.signingKeys.V)
			if files[key] == nil {
				files[key] = &checksumsFile{location: v.ChecksumsURL.V, signature: v.SignatureURL.V, signed: e.signingKeys.Set, keys: e.keys}
			}
			pending[v] = files[key]
		}
	}
	readAll(ctx, files)
	for v, file := range pending {
		digest, err := file.digestOf(*v)
		v.Resolved.Checksum, v.Resolved.Signer, v.Resolved.SignedOn = digest.String(), file.signer, file.signedOn
		switch {
		case err == nil && v.Origin.Set:
			v.Resolved.Day = file.dayOf(digest)
		case err == nil:
		case !retry.Transient(err) && r.mayStillChange(input.Derive(0, v.ChecksumsURL, v.SignatureURL).Meta):
			v.ChecksumsURL.V, v.ChecksumsURL.Unknown = "", true
		default:
			v.Resolved.Problem, v.Resolved.Permanent = r.secrets.Conceal(err.Error()), !retry.Transient(err)
		}
	}
}

// pinnedDigests pins a version with a label to the digest that Glance records for its published image, because upstream
// may since have changed or deleted the checksums file. A digest that never verified is on no such image. A label that
// comes back is a rollback, and is pinned too. The pin ends only when the program gives a label that it lists already
// another source or checksums file.
func (p *plan) pinnedDigests(c *component.Context) func(string, series.Version, ...string) string {
	type deployed struct {
		Versions []struct{ Version string }
		Resolved []series.Resolved
	}
	byChild := map[string]deployed{}
	for child, saved := range catalog.OutputsOf[deployed](p.state, series.Token) {
		byChild[child.Name()] = saved
	}
	return func(name string, v series.Version, signers ...string) string {
		if !v.Labelled() {
			return ""
		}
		last := byChild[c.Child(name)]
		wasListed := slices.Contains(last.Versions, struct{ Version string }{v.Label})
		for _, digest := range series.PublishedDigests(p.projectImages(), name, v, signers...) {
			unchanged := func(r series.Resolved) bool { return r.Checksum == digest && r.Fingerprint == v.LookupFingerprint() }
			if !wasListed || slices.ContainsFunc(last.Resolved, unchanged) {
				return digest
			}
		}
		return ""
	}
}

type checksumsFile struct {
	// signature is empty if the file is clear-signed, or not signed.
	location, signature string
	signed              bool
	keys                pgp.Keys

	// content is only the signed text of a signed file.
	content          []byte
	signer, signedOn string
	err              error
}

func (f *checksumsFile) read(ctx context.Context) ([]byte, error) {
	if !f.signed {
		return fetch.ReadBytes(ctx, f.location)
	}
	verified, err := f.keys.Read(ctx, f.location, f.signature)
	if err == nil {
		f.signer, f.signedOn = verified.Signer, verified.Made.UTC().Format(time.DateOnly)
	}
	return verified.Text, err
}

// readAll reads the files concurrently. A host that hangs holds up no file of another host.
func readAll(ctx context.Context, files map[string]*checksumsFile) {
	ctx, cancel := context.WithTimeout(ctx, checksumsTimeout)
	defer cancel()
	slotsByHost := map[string]chan struct{}{}
	var readers sync.WaitGroup
	for _, file := range files {
		var host string
		if parsed, err := url.Parse(file.location); err == nil {
			host = parsed.Host
		}
		if slotsByHost[host] == nil {
			slotsByHost[host] = make(chan struct{}, requestsPerHost)
		}
		slots := slotsByHost[host]
		readers.Go(func() {
			slots <- struct{}{}
			defer func() { <-slots }()
			file.content, file.err = file.read(ctx)
			if errors.Is(file.err, context.DeadlineExceeded) {
				file.err = fmt.Errorf("cannot read %s within %s: %w", fetch.Redact(file.location), checksumsTimeout, retry.ErrStalled)
			}
		})
	}
	readers.Wait()
}

// digestOf looks for the name of the file that is downloaded, and then for the name that the publisher gave it.
func (f *checksumsFile) digestOf(v version) (transfer.Digest, error) {
	if f.err != nil {
		return transfer.Digest{}, f.err
	}
	digest, err := transfer.ListedDigest(f.content, f.location, v.location().V)
	if err == nil {
		return digest, nil
	}
	if v.Origin.Set {
		if digest, err := transfer.ListedDigest(f.content, f.location, v.Origin.V); err == nil {
			return digest, nil
		}
	}
	return transfer.Digest{}, fmt.Errorf("%s: %w", fetch.Redact(f.location), err)
}

// dayOf returns the date in a name that has the digest. Many publishers list a dated name beside "latest".
func (f *checksumsFile) dayOf(digest transfer.Digest) string {
	for line := range strings.Lines(strings.ToLower(string(fetch.Text(f.content)))) {
		before, after, found := strings.Cut(line, digest.Hex)
		if !found {
			continue
		}
		if day := series.DayIn(before + " " + after); day != "" {
			return day
		}
	}
	return ""
}
