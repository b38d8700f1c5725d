package imagesource

import (
	"bytes"
	"fmt"
	"net/url"
	"path"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/ProtonMail/go-crypto/openpgp"
	"github.com/ProtonMail/go-crypto/openpgp/armor"
	"github.com/ProtonMail/go-crypto/openpgp/packet"
	"github.com/stretchr/testify/require"

	"github.com/openstackx/pulumi-openstackx/provider/images/presets"
)

// A Key signs checksums files in place of a publisher's.
type Key struct {
	// Armored is the public key, and File the path of a copy of it.
	Armored, File, Fingerprint string

	entity *openpgp.Entity
}

// NewKey makes a key that does not expire.
func NewKey(t testing.TB) Key {
	t.Helper()
	entity, err := openpgp.NewEntity("Test images", "", "", &packet.Config{Algorithm: packet.PubKeyAlgoEdDSA})
	require.NoError(t, err)
	var public bytes.Buffer
	writer, err := armor.Encode(&public, openpgp.PublicKeyType, nil)
	require.NoError(t, err)
	require.NoError(t, entity.Serialize(writer))
	require.NoError(t, writer.Close())
	key := Key{public.String(), filepath.Join(t.TempDir(), "key.asc"), fmt.Sprintf("%X", entity.PrimaryKey.Fingerprint), entity}
	write(t, key.File, public.Bytes())
	return key
}

// Sign returns an armored, detached signature.
func (k Key) Sign(t testing.TB, data []byte) []byte {
	t.Helper()
	var signature bytes.Buffer
	require.NoError(t, openpgp.ArmoredDetachSign(&signature, k.entity, bytes.NewReader(data), nil))
	return signature.Bytes()
}

// Publishers is a copy of the presets' sites. What is at https://host/path is served at /host/path.
type Publishers struct {
	*Server
	// Key signs the next builds of the presets that are signed.
	Key Key

	builds map[string]int
}

// A Build is one that has been published.
type Build struct {
	QCOW2, Raw []byte
	// Day is its Last-Modified.
	Day time.Time
	// The paths on the server. SignaturePath is empty if the preset is not signed.
	Path, ChecksumsPath, SignaturePath string
}

// NewPublishers starts the sites with nothing on them.
func NewPublishers(t testing.TB) *Publishers {
	return &Publishers{Server: New(t), Key: NewKey(t), builds: map[string]int{}}
}

// Mirrors is the catalog's input of that name. It covers every preset, so that no request leaves this machine.
func (p *Publishers) Mirrors() map[string]string {
	mirrors := map[string]string{}
	for _, preset := range presets.All() {
		address, _ := url.Parse(preset.URL)
		mirrors["https://"+address.Host] = p.URL(address.Host)
	}
	return mirrors
}

// Publish replaces a preset's build. The first is 20 days old, and each further one is a day younger.
func (p *Publishers) Publish(t testing.TB, id string) Build {
	t.Helper()
	return p.PublishOn(t, id, time.Now().UTC().Truncate(24*time.Hour).AddDate(0, 0, p.builds[id]-20))
}

// PublishOn is Publish with the day of the build.
func (p *Publishers) PublishOn(t testing.TB, id string, day time.Time) Build {
	t.Helper()
	preset, err := presets.Find(id)
	require.NoError(t, err)
	p.builds[id]++
	served := func(address string) string { return strings.TrimPrefix(address, "https:/") }
	build := Build{
		Raw: append(Raw(fmt.Sprint(id, p.builds[id]), 128<<10), make([]byte, 896<<10)...), Day: day,
		Path: served(preset.URL), ChecksumsPath: served(preset.ChecksumsURL), SignaturePath: served(preset.SignatureURL),
	}
	build.QCOW2 = Convert(t, "qcow2", build.Raw, "-c")
	list := checksumsAsPublished(preset, build)
	p.PutFile(build.Path, File{Data: build.QCOW2, Modified: day})
	p.PutFile(build.ChecksumsPath, File{Data: list, Modified: day})
	if build.SignaturePath != "" {
		p.PutFile(build.SignaturePath, File{Data: p.Key.Sign(t, list), Modified: day})
	}
	return build
}

// checksumsAsPublished has each publisher's format, with a neighbour of a similar name.
func checksumsAsPublished(preset presets.Preset, build Build) []byte {
	name, digest, other := path.Base(preset.URL), SHA256(build.QCOW2), SHA256(build.Raw)
	dated := preset.Properties["os_version"] + ".1-" + build.Day.Format("20060102")
	switch preset.Properties["os_distro"] {
	case "ubuntu":
		return fmt.Appendf(nil, "%s *%s\n%s *%s\n", other, strings.Replace(name, ".img", "-root.tar.xz", 1), digest, name)
	case "debian":
		return fmt.Appendf(nil, "%s  %s\n%s  %s\n", SHA512(build.QCOW2), name, SHA512(build.Raw), strings.Replace(name, ".qcow2", ".raw", 1))
	case "almalinux":
		return fmt.Appendf(nil, "%s  %s\n%s  %s\n%s  %s\n", digest, strings.Replace(name, "latest", dated, 1),
			other, strings.Replace(name, "latest", "ext4-latest", 1), digest, name)
	}
	const entry = "# %[1]s: %[2]d bytes\nSHA256 (%[1]s) = %[3]s\n"
	list := fmt.Appendf(nil, entry, strings.Replace(name, ".latest", "-"+dated+".0", 1), len(build.QCOW2), digest)
	list = fmt.Appendf(list, entry, strings.Replace(name, "Base", "LVM", 1), len(build.Raw), other)
	return fmt.Appendf(list, entry, name, len(build.QCOW2), digest)
}
