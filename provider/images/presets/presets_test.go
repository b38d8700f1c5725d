package presets

import (
	"net/url"
	"path"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/openstackx/pulumi-openstackx/provider/internal/catalog/scs"
	"github.com/openstackx/pulumi-openstackx/provider/internal/fetch/pgp"
)

// A stack would lose an image if one of these changed. Only add to them.
func TestReleasedPresetsStay(t *testing.T) {
	for id, name := range map[string]string{
		"ubuntu-22.04": "Ubuntu 22.04", "ubuntu-24.04": "Ubuntu 24.04", "ubuntu-26.04": "Ubuntu 26.04",
		"debian-12": "Debian 12", "debian-13": "Debian 13",
		"almalinux-8": "AlmaLinux 8", "almalinux-9": "AlmaLinux 9", "almalinux-10": "AlmaLinux 10",
		"rocky-8": "Rocky 8", "rocky-9": "Rocky 9", "rocky-10": "Rocky 10",
	} {
		p, err := Find(id)
		require.NoError(t, err)
		assert.Equal(t, name, p.Name)
	}
	for recommended, released := range map[bool][]string{false: {"ubuntu-24.04"}, true: {"ubuntu-24.04", "debian-12"}} {
		var ids []string
		selected, _ := Standard(recommended)
		for _, p := range selected {
			ids = append(ids, p.ID)
		}
		assert.Subset(t, ids, released)
	}
}

func TestTheStandardSaysWhatItLeavesOut(t *testing.T) {
	selected, notes := Standard(false)
	assert.Len(t, selected, 1)
	assert.Empty(t, notes)
	_, notes = Standard(true)
	require.Len(t, notes, 1)
	assert.Contains(t, notes[0], "ubuntu-capi-image-vX.Y")
}

func TestAllPresetsTogetherConform(t *testing.T) {
	// Long after the build: a preset promises nothing that a slow publisher would break.
	built, now := time.Date(2026, time.May, 1, 0, 0, 0, 0, time.UTC), time.Date(2026, time.December, 1, 0, 0, 0, 0, time.UTC)
	var images []scs.Image
	for _, p := range All() {
		p.Properties["image_source"], p.Properties["image_original_user"] = p.URL, p.LoginUser
		p.Properties["image_build_date"] = built.Format(time.DateOnly)
		images = append(images, scs.Image{
			Name: p.Name, Visibility: "public", MinDisk: p.MinDisk, MinRAM: p.MinRAM, Properties: p.Properties,
			HashAlgorithm: "sha512", Created: built,
		})
	}
	for _, finding := range append(scs.CheckImages(images, now), scs.CheckImagesAgainstDrafts(images, now)...) {
		assert.Equal(t, "ubuntu-capi-image-vX.Y", finding.Subject, finding)
	}
}

func TestAddressesAndKeys(t *testing.T) {
	used := map[string]bool{}
	for _, p := range All() {
		address, err := url.Parse(p.URL)
		require.NoError(t, err)
		assert.Equal(t, "https", address.Scheme)
		assert.Equal(t, path.Dir(p.URL), path.Dir(p.ChecksumsURL))
		assert.Contains(t, path.Base(p.URL), p.Properties["os_version"])
		assert.Equal(t, p.SignatureURL == "", p.SigningKey == "", p.ID)
		if p.SigningKey == "" {
			continue
		}
		assert.True(t, strings.HasPrefix(p.SignatureURL, p.ChecksumsURL+"."), p.ID)
		parsed, err := pgp.ParseKeys([]byte(p.SigningKey))
		require.NoError(t, err, p.ID)
		require.Equal(t, []string{p.Fingerprint}, parsed.Fingerprints())
		_, canSign := parsed[0].SigningKey(p.EndOfLife)
		assert.True(t, canSign, "the key of %s must last as long as the release", p.ID)
		used[p.Fingerprint] = true
	}
	files, err := keys.ReadDir("keys")
	require.NoError(t, err)
	assert.Len(t, files, len(used))
}

func TestAnUnknownPresetListsTheNearest(t *testing.T) {
	const ubuntu = "the nearest are ubuntu-22.04, ubuntu-24.04, ubuntu-26.04"
	for id, want := range map[string]string{
		"ubuntu-24.4": ubuntu, "Ubuntu 24.04": ubuntu, "ubunut-24.04": ubuntu, "ubuntu": ubuntu,
		"debian-11":    "the nearest are debian-12, debian-13",
		"alma9":        "the nearest are almalinux-8, almalinux-9, almalinux-10",
		"rockylinux-9": "the nearest are rocky-8, rocky-9, rocky-10",
		"windows-2025": "the presets are ubuntu-22.04, ",
		"":             "the presets are ubuntu-22.04, ",
	} {
		_, err := Find(id)
		assert.ErrorContains(t, err, want, id)
	}
}

func TestEndOfLife(t *testing.T) {
	p, err := Find("Debian-12")
	require.NoError(t, err)
	assert.Empty(t, p.EndOfLifeWarning(time.Date(2028, time.June, 30, 23, 0, 0, 0, time.UTC)))
	assert.Contains(t, p.EndOfLifeWarning(time.Date(2028, time.July, 1, 0, 0, 0, 0, time.UTC)), "end of life on 2028-06-30")
}
