package images

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/openstackx/pulumi-openstackx/tests/support/imagesource"
)

func warningsOf(t *testing.T, now time.Time, inputs string, changes ...string) string {
	t.Helper()
	p, err := planOf(t, inputs, changes...)
	require.NoError(t, err)
	return strings.Join(p.warnings(now), "\n")
}

func TestTheStandardIsPublicPresets(t *testing.T) {
	entries := entriesOf(t, "standard: recommended, images: [{name: Ours, preset: debian-13}]")
	require.Equal(t, []string{"Debian 12", "Ours", "Ubuntu 24.04"}, slices.Sorted(maps.Keys(entries)))
	for name, e := range entries {
		assert.Equal(t, name != "Ours", e.visibilityOf(e.Versions[0]).V == public, name)
		assert.True(t, e.Versions[0].follows(), name)
	}
	assert.Regexp(t, `^Ubuntu 24.04 \(preset ubuntu-24.04\) is signed: .* key [0-9A-F]{40}$`, entries["Ubuntu 24.04"].trust())
	assert.Contains(t, entries["Ours"].trust(), "Ours (preset debian-13) is not signed")
	assert.Len(t, entriesOf(t, "standard: mandatory"), 1)
	assert.Len(t, entriesOf(t, "backend: stock, standard: none, convertTo: none, "+withFile("convertTo: none")), 1)

	maintained := time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC)
	assert.Empty(t, warningsOf(t, maintained, "standard: mandatory"))
	assert.Regexp(t, "^standard: SCS-0104 recommends an image ubuntu-capi[^\n]*$", warningsOf(t, maintained, "standard: recommended"))
	assert.Contains(t, warningsOf(t, maintained.AddDate(9, 0, 0), "standard: mandatory"), "standard: the preset ubuntu-24.04 reached its end of life")
}

func TestADefinitionTakesThePlaceOfAStandardImageUnlessItIsDisabled(t *testing.T) {
	const inputs = "standard: recommended, osismFiles: [defs.yml]"
	names := []string{"Rolling", "Ubuntu 24.04", "Dormant", "Debian 12"}
	entries := entriesOf(t, inputs, names...)
	assert.True(t, entries["Ubuntu 24.04"].fromFile)
	assert.NotNil(t, entries["Debian 12"].preset)
	assert.Contains(t, warningsOf(t, time.Now(), inputs, names...), "Ubuntu 24.04 comes from defs.yml:2 and not from the preset")
}

func TestAmendingAPreset(t *testing.T) {
	amended := func(fields string) (entry, version) {
		entries := entriesOf(t, "standard: mandatory, mirrors: {'https://cloud-images.ubuntu.com': cache}, images: [{name: Ubuntu 24.04, "+fields+"}]")
		require.Len(t, entries, 1)
		return entries["Ubuntu 24.04"], entries["Ubuntu 24.04"].Versions[0]
	}
	key := imagesource.NewKey(t)
	e, v := amended("minRam: 2048, loginUser: ops, tags: [gold], properties: {hw_disk_bus: virtio, hw_scsi_model: ''}, signingKeys: [" + key.File + "]")
	assert.Equal(t, []any{public, 2048, 8}, []any{e.visibilityOf(v).V, e.MinRAM.V, e.MinDisk.V})
	assert.Equal(t, []string{"gold", "os:ubuntu"}, e.allTags().V)
	assert.Subset(t, e.Properties.V, map[string]string{"hw_disk_bus": "virtio", "image_original_user": "ops", "os_distro": "ubuntu"})
	assert.NotContains(t, e.Properties.V, "hw_scsi_model")
	assert.Equal(t, []string{key.Fingerprint}, e.keys.Fingerprints())
	assert.Equal(t, v.ChecksumsURL.V+".gpg", v.SignatureURL.V)
	assert.True(t, strings.HasPrefix(v.SignatureURL.V, "cache/"), "mirrors apply to the signature")

	e, v = amended("projects: [team]")
	assert.Equal(t, shared, e.visibilityOf(v).V)
	e, v = amended("preset: ubuntu-24.04")
	assert.Equal(t, public, e.visibilityOf(v).V)

	e, v = amended("checksum: DIGEST")
	assert.Equal(t, []any{true, false, false, ""}, []any{v.File.Set, v.ChecksumsURL.Set, v.SignatureURL.Set, e.trust()})
	e, v = amended("url: 'https://h/own.raw', checksumsUrl: SUMS")
	assert.Equal(t, []any{"https://h/own.raw", false, "ubuntu"}, []any{v.URL.V, e.DiskFormat.Set, e.Properties.V["os_distro"]})
	assert.Contains(t, e.trust(), "is not signed")
	e, _ = amended("file: own.raw")
	assert.Contains(t, e.trust(), "is not signed")
}

func TestAmendingADefinition(t *testing.T) {
	const inputs = `osismFiles: [defs.yml], osismOverrides: {keepVersions: 5}, images: [
		{name: Rolling, keepVersions: 2, properties: {os_version: "3"}}, {name: Fixed-v1, visibility: private}, {name: Dormant, minRam: 64}]`
	entries := entriesOf(t, inputs)
	require.Len(t, entries, 4)
	rolling, fixed := entries["Rolling"], entries["Fixed-v1"]
	for _, v := range rolling.Versions {
		assert.Subset(t, rolling.propertiesOf(v).V, map[string]string{"os_version": "3", "os_distro": "debian"})
	}
	assert.Equal(t, []int{2, 5}, []int{rolling.KeepVersions.V, fixed.KeepVersions.V})
	assert.Contains(t, rolling.allTags().V, "managed_by_osism")
	assert.Equal(t, private, fixed.visibilityOf(fixed.Versions[0]).V)
	assert.True(t, entries["Dormant"].Frozen)
	assert.Contains(t, warningsOf(t, time.Now(), inputs), "images[2]: has no effect while the definition of Dormant is disabled")
}

func TestFollowLatest(t *testing.T) {
	const inputs = "osismFiles: [defs.yml], osismOverrides: {followLatest: true}, mirrors: {'https://origin.example': 'https://m'}"
	withLatest := func(name string) []string {
		return []string{"login: admin", fmt.Sprintf("latest_url: https://origin.example/%s\n    latest_checksum_url: https://origin.example/SUMS", name)}
	}
	versions := entriesOf(t, inputs, withLatest("latest.img")...)["Rolling"].Versions
	require.Len(t, versions, 1)
	v := versions[0]
	assert.Equal(t, []string{"latest", "https://m/latest.img", "https://m/SUMS"}, []string{v.Label.V, v.URL.V, v.ChecksumsURL.V})
	assert.Len(t, entriesOf(t, "osismFiles: [defs.yml]", withLatest("latest.img")...)["Rolling"].Versions, 2)

	warnings := warningsOf(t, time.Now(), inputs, withLatest(`a-HEREBE\d+DRAGONS.img`)...)
	assert.Contains(t, warnings, "defs.yml:2: followLatest cannot follow Rolling, because its latest_url is a pattern")
	assert.Contains(t, warnings, "cannot follow Fixed, because each of its versions has a name of its own")
	assert.NotContains(t, warnings, "Dormant")

	pinned := entriesOf(t, inputs+", images: [{name: Rolling, checksum: DIGEST}]", withLatest("latest.img")...)["Rolling"].Versions[0]
	assert.False(t, pinned.follows())
}

func TestWhichEntriesTheCatalogsSettingsReach(t *testing.T) {
	entries := entriesOf(t, `convertTo: raw, maxAgeDays: 30, images: [{name: followed, preset: debian-13}, {name: local, file: a},
		{name: exempt, preset: debian-13, maxAgeDays: 0, convertTo: none}, {name: pinned, file: a, checksum: DIGEST}]`)
	for name, days := range map[string]int{"followed": 30, "local": 30, "exempt": 0, "pinned": 0} {
		assert.Equal(t, days, entries[name].MaxAgeDays.V, name)
		assert.Equal(t, name != "exempt", entries[name].ConvertTo.Set, name)
	}
	assert.Contains(t, warningsOf(t, time.Now(), "maxAgeDays: 30, "+withFile("checksum: DIGEST")), "maxAgeDays: has no effect")
}

func TestEveryKindOfEntryCanBePinnedRejectedAndEnded(t *testing.T) {
	const choice = "pinVersion: 20261101, rejectVersions: [20261210], endOfLife: '2027-06-01T00:00:00Z'"
	entries := entriesOf(t, fmt.Sprintf("standard: mandatory, osismFiles: [defs.yml], only: [Rolling], maxAgeDays: 7, images: "+
		"[{name: Ubuntu 24.04, %[1]s}, {name: Rolling, %[1]s}, {name: Ours, preset: debian-13, %[1]s}]", choice))
	require.Len(t, entries, 3)
	for name, e := range entries {
		assert.Equal(t, []string{"20261101", "20261210", "2027-06-01"}, []string{e.PinVersion.V, e.RejectVersions.V[0], e.EndOfLife.V}, name)
		assert.False(t, e.MaxAgeDays.Set, "a pinned build is old on purpose")
	}
}

func TestACopyingCatalogReadsNoSource(t *testing.T) {
	entries := entriesOf(t, "copyFrom: {region: r}, standard: mandatory, osismFiles: [defs.yml], only: [Rolling], images: [{name: Bare}]")
	require.Len(t, entries, 3)
	for name, e := range entries {
		require.Len(t, e.Versions, 1, name)
		assert.False(t, e.Versions[0].location().Set || e.Versions[0].ChecksumsURL.Set || e.DiskFormat.Set, name)
	}
}
