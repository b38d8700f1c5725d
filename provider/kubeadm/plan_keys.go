package kubeadm

import (
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/openstackx/pulumi-openstackx/provider/internal/component/input"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component/remember"
	"github.com/openstackx/pulumi-openstackx/provider/internal/server/cloudinit"
	"github.com/openstackx/pulumi-openstackx/provider/internal/server/sshkeys"
)

// A setup is the inputs that a server cannot change, other than its image and size.
type setup struct {
	keys                                   []sshkeys.Key
	userData, zone, volumeType, packageKey string
	kubeletArgs                            map[string]string
	openMetadata                           bool
}

func (p *plan) setupOf(n node) input.Value[setup] {
	return input.Derive(setup{
		keys: p.administrator.KnownKeys, userData: cloudinit.Normalise(p.UserData.V), kubeletArgs: p.KubeletArgs.V,
		zone: n.zone.V, volumeType: n.pool.BootVolumeType.V, packageKey: p.PackageKey.V, openMetadata: n.pool.openMetadata.V,
	}, p.administrator.Keys, p.UserData, p.PackageKey, p.KubeletArgs, n.zone, n.pool.BootVolumeType, n.pool.openMetadata)
}

// text is a stored format, through its digest.
func (s setup) text() string {
	text := fmt.Sprintf("%q %q %q %q %q", sshkeys.Strings(s.keys), s.userData, s.kubeletArgs, s.zone, s.volumeType)
	if s.packageKey != "" {
		text += fmt.Sprintf(" %q", s.packageKey)
	}
	if s.openMetadata {
		text += " open"
	}
	return text
}

// digest is keyed, because the text may be secret.
func (p *plan) digest(text string, from ...input.Origin) input.Value[string] {
	hash := hmac.New(sha256.New, []byte(p.authorities.V.ServiceAccounts.Private))
	hash.Write([]byte(text))
	digest := input.Derive(fmt.Sprintf("%.8x", hash.Sum(nil)), append([]input.Origin{p.clusterTag}, from...)...)
	digest.Secret = false
	return digest
}

// forerunners returns the setup, and those that it may have come from by adding inputs or a key.
func (s setup) forerunners() []setup {
	all := []setup{s}
	vary := func(from setup, undo func(*setup)) {
		earlier := from
		if undo(&earlier); earlier.text() != from.text() {
			all = append(all, earlier)
		}
	}
	vary(s, func(s *setup) { s.keys = nil })
	for i := range s.keys {
		vary(s, func(s *setup) { s.keys = slices.Concat(s.keys[:i], s.keys[i+1:]) })
	}
	for _, undo := range []func(*setup){
		func(s *setup) { s.userData = "" }, func(s *setup) { s.kubeletArgs = nil }, func(s *setup) { s.zone = "" },
		func(s *setup) { s.volumeType = "" }, func(s *setup) { s.packageKey = "" }, func(s *setup) { s.openMetadata = false },
	} {
		for _, from := range all {
			vary(from, undo)
		}
	}
	return all
}

// A grant is a key's fingerprint, followed by a digest of its options if it has any.
type grant string

func grantsOf(keys []sshkeys.Key) []grant {
	grants := []grant{}
	for _, key := range keys {
		text := key.Fingerprint()
		if key != key.Bare() {
			text += fmt.Sprintf(" %.8x", sha256.Sum256([]byte(key)))
		}
		grants = append(grants, grant(text))
	}
	return grants
}

// withdrawn returns the fingerprints of the grants that the keys no longer make.
func withdrawn(grants []grant, keys []sshkeys.Key) (fingerprints []string) {
	today := grantsOf(keys)
	for _, earlier := range grants {
		fingerprint, _, _ := strings.Cut(string(earlier), " ")
		if !slices.Contains(today, earlier) && !slices.Contains(today, grant(fingerprint)) {
			fingerprints = append(fingerprints, fingerprint)
		}
	}
	return fingerprints
}

func keysMemoryKey(clusterTag string) remember.Key { return remember.Key{"keysOf": clusterTag} }

// recallKeys records the keys of each setup before a server gets it: only an administrator can read user data back.
func (p *plan) recallKeys() {
	known, inUse := maps.Collect(maps.All(p.saved.keysBySetup)), map[string]bool{}
	origins := []input.Origin{input.Meta{Unknown: !p.knowsCloud()}}
	for _, s := range p.existing.all {
		inUse[s.Metadata[setupKey]] = true
	}
	searched := map[string]bool{}
	for _, n := range p.nodes {
		today, running := n.madeFrom[setupKey], p.existing.servers[n.Key].Metadata[setupKey]
		origins = append(origins, today)
		known[today.V], inUse[today.V] = grantsOf(p.administrator.KnownKeys), true
		// A server of release 0.1.0 has only the digest.
		if search := running + today.V; running != "" && known[running] == nil && today.Known() && !searched[search] {
			searched[search] = true
			for _, earlier := range p.setupOf(n).V.forerunners() {
				if p.digest(earlier.text()).V == running {
					known[running] = grantsOf(earlier.keys)
				}
			}
		}
	}
	// At any other time, forgetting would be a change that the program did not ask for.
	if len(known) > len(p.saved.keysBySetup) {
		maps.DeleteFunc(known, func(digest string, _ []grant) bool { return !inUse[digest] })
	}
	p.keysBySetup = known
	p.memories = append(p.memories, remember.Once(p.c, remember.Decision[map[string][]grant]{
		Name: "node-keys", Key: input.Derive(keysMemoryKey(p.clusterTag.V), p.clusterTag), Fresh: input.Derive(known, origins...), Renew: true,
	}))
}
