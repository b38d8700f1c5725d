package images

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	provider "github.com/pulumi/pulumi-go-provider"
	"github.com/pulumi/pulumi/sdk/v3/go/property"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/openstackx/pulumi-openstackx/provider/internal/component/problem"
	"github.com/openstackx/pulumi-openstackx/provider/internal/fetch/transfer"
)

func withImage(fields string) string { return "images: [{name: a, " + fields + "}]" }

func withFile(fields string) string { return withImage("file: a, " + fields) }

func withURL(fields string) string { return withImage(`url: "https://h/a", ` + fields) }

func numbered(count int, prefix string) string {
	var items []string
	for i := range count {
		items = append(items, fmt.Sprint(prefix, i))
	}
	return strings.Join(items, ", ")
}

func TestEachMistakeIsReportedOnceWithItsPlace(t *testing.T) {
	const (
		orc   = "orc: {namespace: n, secretName: s, cloudName: c}, "
		stock = "backend: stock, "
	)
	for _, test := range [][2]string{
		{"images: []", "images: the catalog is empty"},
		{withImage(""), "images[0]: has no source"},
		{withURL("file: a"), "images[0]: has both url and file"},
		{withImage("url: a.img"), "images[0].url: is not a URL"},
		{withImage(`url: "ftp://h/a"`), "images[0].url: only http and https"},
		{withImage(`url: "https://me:hunter2/@h/a"`), "images[0].url: is not a valid URL"},
		{withImage(`file: "https://h/a"`), "images[0].file: is a URL"},
		{withURL("checksum: abc"), "images[0].checksum: the digest has 3 hex digits"},
		{withURL(`checksum: "SECRET:hunter2"`), "images[0].checksum: is not a valid digest"},
		{withURL(`checksum: ""`), "images[0].checksum: is empty"},
		{withURL("checksum: DIGEST, checksumsUrl: SUMS"), "images[0]: has both checksum and checksumsUrl"},
		{withImage("checksum: DIGEST, versions: [{version: '1', file: a}]"), "images[0].checksum: cannot be combined with versions"},
		{withImage("versions: [{version: '1', file: a}, {version: '1', file: b}]"), `images[0].versions[1].version: the version "1" is listed twice`},
		{withImage("versions: [{version: 24.10, file: a}]"), "images[0].versions[0].version: must be text; put it in quotes"},
		{withImage("versions: [{version: Latest, url: 'https://h/a'}]"), "images[0].versions[0]: the version latest needs"},
		{withImage("versions: [{version: '1', file: a, buildDate: 1.2.2026}]"), "images[0].versions[0].buildDate: \"1.2.2026\" is not a valid date"},
		{withFile("minRam: 2"), "images[0].minRam: 2 MiB is too small to boot; minRam is in MiB, did you mean 2048?"},
		{withFile("minDisk: -1"), "images[0].minDisk: must be at least 0"},
		{withFile("minDisk: 21474836480"), "images[0].minDisk: 21474836480 is too large"},
		{withFile("pinVersion: Latest"), `images[0].pinVersion: "Latest" names no one build`},
		{withFile("pinVersion: 7, rejectVersions: [' 7']"), `images[0].pinVersion: "7" is also in rejectVersions`},
		{withFile("rejectVersions: [1, 'sha256:abc']"), `images[0].rejectVersions[1]: "sha256:abc" is not a digest`},
		{withFile("endOfLife: 1.2.2027"), `images[0].endOfLife: "1.2.2027" is not a valid date`},
		{withFile("endOfLife: 20270201, properties: {provided_until: none}"), "images[0].endOfLife: differs from the property provided_until"},
		{stock + withFile("rejectVersions: [1]"), "images[0].rejectVersions: the stock back end does not support rejectVersions"},
		{stock + "copyFrom: {region: r}, " + withFile(""), "copyFrom: the stock back end does not support copyFrom"},
		{"copyFrom: {keepIds: true}, " + withImage(""), "copyFrom: names no source"},
		{"copyFrom: {region: r, minAgeDays: -1}, " + withImage(""), "copyFrom.minAgeDays: must be at least 0"},
		{"copyFrom: {region: r}, transfer: webDownload, " + withImage(""), "transfer: with copyFrom the bytes come from another Glance"},
		{withFile("keepVersions: 0"), "images[0].keepVersions: must be at least 1"},
		{withFile("tags: ['']"), "images[0].tags: the tag"},
		{withFile("visibility: public, projects: [p]"), "images[0].projects: only a shared image has projects"},
		{withFile("properties: {min_ram: '1'}"), "set it with minRam"},
		{withFile("properties: {os_hidden: 'true'}"), `the property "os_hidden" is reserved`},
		{withFile("properties: {openstackx_mark: x}"), "is reserved"},
		{withFile("properties: {' a': b}"), `the property name " a" begins or ends with a space`},
		{withFile("properties: {a: 🐧}"), `images[0].properties: the property "a" has a character that Glance cannot store`},
		{withFile("properties: {a: 'SECRET:hunter2🐧'}"), "has a character that Glance cannot store"},
		{withFile("properties: {a: " + strings.Repeat("ü", 1<<15) + "}"), `the property "a" has more than the 65535 bytes`},
		{withFile("properties: {a: x, A: y}"), `the property "a" differs from another only in letter case`},
		{withFile("properties: {Image_Source: x}"), "only in letter case"},
		{withFile("properties: {OpenStackX_mark: x}"), "is reserved"},
		{withFile(`properties: {"a\x1f": x}`), "has a control character"},
		{withFile("tags: [" + numbered(100, strings.Repeat("€", 250)) + "]"), "images[0]: the tags and the names of the properties together"},
		{withFile("projects: [" + numbered(129, "p") + "]"), "images[0].projects: 129 projects are more than the 128"},
		{withFile("projects: ['']"), "images[0].projects[0]: is empty"},
		{withImage("url: 'https://h/" + strings.Repeat("a", 1<<16) + "'"), "images[0].url: the URL has more than"},
		{withFile("visibility: community, properties: {a: 'SECRET:hunter2'}"), "images[0].properties: has a secret, which Glance would show"},
		{withFile("projects: [p], loginUser: 'SECRET:hunter2'"), "images[0].loginUser: has a secret"},
		{withFile("visibility: public, tags: ['SECRET:hunter2']"), "images[0].tags: has a secret"},
		{withImage("visibility: shared, versions: [{version: 'SECRET:hunter2', file: a}]"), "images[0].versions[0].version: has a secret"},
		{stock + withFile("visibility: public, properties: {a: 'SECRET:hunter2'}"), "images[0].properties: has a secret"},
		{"osismFiles: [defs.yml], only: [Rolling], managedTag: 'SECRET:hunter2'", "managedTag: has a secret"},
		{"osismFiles: ['http://h.invalid/defs.yml']", "osismFiles[0]: comes over plain HTTP"},
		{withImage("preset: ubuntu-24.4"), `images[0].preset: there is no preset "ubuntu-24.4"; the nearest are ubuntu-22.04, ubuntu-24.04`},
		{"standard: mandatory, images: [{name: Ubuntu 24.4, minRam: 64}]", `gives an image "Ubuntu 24.4" to amend; did you mean "Ubuntu 24.04"?`},
		{"standard: mandatory, images: [{name: Ubuntu 24.04}, {name: Ubuntu 24.04}]", "images[1]: the image \"Ubuntu 24.04\" is already amended at images[0]"},
		{"osismFiles: [missing.yml], images: [{name: Rolling, minRam: 64}]", "osismFiles[0]: cannot read"},
		{"osismFiles: [defs.yml], images: [{name: Rolling, preset: debian-13}]", "already declared at defs.yml:2"},
		{"osismFiles: [defs.yml], images: [{name: Rolling, checksum: DIGEST}]", "images[0].checksum: describes one build"},
		{"standard: mandatory, images: [{name: Ubuntu 24.04, properties: {a: 'SECRET:hunter2'}}]", "images[0].properties: has a secret"},
		{withURL("checksumsUrl: SUMS, signatureUrl: SUMS.gpg"), "images[0].signatureUrl: needs the keys to trust"},
		{withURL("checksum: DIGEST, signatureUrl: SUMS.gpg"), "images[0].signatureUrl: is the signature of a checksums file, and there is none"},
		{withURL("checksum: DIGEST, signingKeys: [UNKNOWN]"), "images[0].signingKeys: verifies a checksums file, and images[0] has none"},
		{withURL("checksumsUrl: SUMS, signingKeys: [missing.asc]"), "images[0].signingKeys[0]: "},
		{withImage("preset: ubuntu-24.04, signingKeys: []"), "images[0].signingKeys: is empty"},
		{"convertTo: raw, transfer: webDownload, " + withURL(""), "convertTo: the conversion happens on this machine"},
		{"convertTo: raw, " + withFile("diskFormat: vmdk"), "images[0].diskFormat: only qcow2 can be converted"},
		{"maxAgeDays: -1, " + withFile(""), "maxAgeDays: must be at least 1"},
		{withFile("maxAgeDays: -1"), "images[0].maxAgeDays: must be at least 0"},
		{stock + "standard: recommended", "standard: the stock back end does not support standard"},
		{orc + "standard: recommended", "standard: the orc back end does not support standard"},
		{stock + withImage("preset: debian-13"), "images[0]: the stock back end does not support presets"},
		{orc + withImage("preset: debian-13"), "images[0]: the orc back end does not support presets"},
		{stock + "convertTo: raw, " + withFile(""), "convertTo: the stock back end does not support convertTo"},
		{orc + withURL("convertTo: raw"), "images[0].convertTo: the orc back end does not support convertTo"},
		{stock + "maxAgeDays: 9, " + withFile(""), "maxAgeDays: the stock back end does not support maxAgeDays"},
		{orc + withURL("maxAgeDays: 9"), "images[0].maxAgeDays: the orc back end does not support maxAgeDays"},
		{orc + withImage("url: 'https://h/a.tar'"), `ORC does not support the compression "tar"`},
		{"onSourceError: ignore, " + withFile(""), "onSourceError: "},
		{withFile("tags: [🐧]"), "images[0].tags: a tag has a character that Glance cannot store"},
		{"images: [{name: 🐧, file: a}]", "images[0]: the name has a character that Glance cannot store"},
		{withImage("versions: [{version: 🐧, file: a}]"), "images[0].versions[0].version: the label has a character"},
		{"images: [{name: '', file: a}]", "images[0].name: "},
		{withImage("versions: [{version: '1', file: a}, {version: ' ', file: b}]"), "images[0].versions[1].version: "},
		{withFile("loginUser: a, properties: {image_original_user: b}"), "images[0].loginUser: differs from the property"},
		{withFile("diskFormat: qcow"), `did you mean "qcow2"`},
		{`images: [{name: "a\u00a0b", file: a}]`, `the name "a\u00a0b" has an invisible character`},
		{"images: [{name: " + strings.Repeat("a", 201) + ", file: a}]", "longer than 200"},
		{"images: [{name: a, file: a}, {name: a, file: b}]", `images[1]: the name "a" is already declared at images[0]`},
		{"osismFiles: [defs.yml], images: [{name: Rolling, file: a}]", "already declared at defs.yml:2"},
		{"osismFiles: [defs.yml], only: [Rocky]", `only[0]: "Rocky" matches no name`},
		{"osismFiles: [missing.yml], only: [Rolling]", "osismFiles[0]: cannot read missing.yml"},
		{"osismFiles: [UNKNOWN]", "osismFiles[0]: must be known at preview"},
		{"osismFiles: [defs.yml], osismOverrides: {enable: true}", "defs.yml:24: only http and https"},
		{"only: [a], " + withFile(""), "only[0]: has nothing to filter"},
		{"osismOverrides: {keepVersions: 2}, " + withFile(""), "osismOverrides: applies only to the images of osismFiles"},
		{"stores: [a, b], " + withFile(""), "stores: a streamed upload goes to only one store"},
		{"transfer: webDownload, " + withFile(""), "images[0].file: Glance cannot fetch a local file"},
		{"transfer: webDownload, " + withImage("url: 'https://h/a.XZ'"), "images[0].url: the image is compressed"},
		{"transfer: webDownload, " + withImage("url: 'https://me:hunter2@h/a'"), "images[0].url: the URL is secret"},
		{"transfer: webDownload, " + withImage("url: 'SECRET:https://h/hunter2/a'"), "Glance would keep in its task records"},
		{"parallelism: 0, " + withFile(""), "parallelism: must be at least 1"},
		{"adoptFrom: [p/s], " + withFile(""), "adoptFrom: has no effect without adopt"},
		{"adopt: true, adoptFrom: [prod], " + withFile(""), `"prod" is not a stack name`},
		{"mirrors: {example.org: 'https://m'}, " + withFile(""), `mirrors["example.org"]: the prefix is not a URL`},
		{"mirrors: {'https://h': 'https://m?token=hunter2'}, " + withFile(""), "cannot have a query"},

		{stock + withURL("checksum: DIGEST"), "images[0].checksum: the stock back end does not support checksum"},
		{stock + withURL("checksumsUrl: SUMS"), "images[0].checksumsUrl: the stock back end does not support a checksums file"},
		{stock + withImage("file: a.qcow2.XZ"), "images[0].file: the stock back end does not support a compressed source"},
		{stock + withFile("keepVersions: 2"), "images[0].keepVersions: the stock back end does not support keepVersions"},
		{stock + withImage("versions: [{version: '1', file: a}, {version: '2', file: b}]"), "several versions"},
		{stock + withFile("projects: [UNKNOWN]"), "images[0].projects: decides which resources"},
		{stock + "adopt: true, " + withFile(""), "adopt: the stock back end does not support adopt"},
		{stock + "transfer: import, " + withFile(""), "transfer: the stock back end does not support transfer: import"},
		{stock + withImage("url: 'https://h/a?sig=hunter2'"), "would show it in error messages"},
		{stock + withImage("url: 'SECRET:https://h/hunter2/a'"), "would show it in error messages"},
		{stock + "transfer: webDownload, " + withImage("url: 'https://me:hunter2@h/a'"), "task records"},
		{stock + "stores: [a], " + withFile(""), "stores: the stock back end does not support stores"},
		{stock + "osismFiles: [defs.yml], only: [Dormant]", "Dormant is disabled"},

		{"allowInUse: true, " + withURL(""), "allowInUse: has no effect without orc"},
		{orc + "backend: series, " + withURL(""), "backend: cannot be combined with orc"},
		{orc + withFile(""), "images[0].file: the orc back end does not support a local file"},
		{orc + withImage("url: 'SECRET:https://h/hunter2/a'"), "images[0].url: the URL is secret or has a query, and an ORC object"},
		{orc + withImage("url: 'https://h/a?sig=hunter2'"), "images[0].url: the URL is secret or has a query, and an ORC object"},
		{orc + withURL("projects: [p]"), "images[0].projects: the orc back end does not support projects"},
		{orc + withURL("properties: {colour: red}"), `the orc back end does not support the property "colour"`},
		{orc + withImage("url: 'https://h/a.zst'"), `ORC does not support the compression "zstd"`},
		{orc + "region: r, " + withURL(""), "region: the orc back end does not support region"},
	} {
		_, err := planOf(t, test[0])
		if assert.ErrorContains(t, err, test[1], test[0]) {
			assert.Len(t, err.(problem.Error), 1, "%s\n%s", test[0], err)
			assert.NotContains(t, err.Error(), "hunter2")
		}
	}
}

func TestOrcMustExpressADefinitionsHardwareButNotItsDescription(t *testing.T) {
	const inputs = "orc: UNKNOWN, osismFiles: [defs.yml], only: [Rolling]"
	const older = `      - {version: "1.9"`
	e := entriesOf(t, inputs, older, "#")["Rolling"]
	resource, dropped := e.orcSpec(e.Versions[0], "qcow2", transfer.Digest{}).Resource("", &problem.List{})
	assert.Equal(t, []string{"hw_watchdog_action", "image_description", "image_name", "image_original_user"}, slices.Sorted(maps.Keys(dropped)))
	assert.Equal(t, map[string]any{
		"minMemoryMB": 512, "hardware": map[string]any{"diskBus": "scsi"}, "operatingSystem": map[string]any{"distro": "debian", "version": "2"},
	}, resource["properties"])

	_, err := planOf(t, inputs, older, "#", "hw_disk_bus: scsi", "hw_firmware_type: uefi")
	assert.ErrorContains(t, err, `defs.yml:2: the orc back end does not support the property "hw_firmware_type"`)
	_, err = planOf(t, inputs, older, "#", "login: admin", "keep: true")
	assert.ErrorContains(t, err, "needs onDelete to be retain")
}

func TestMistakesInADefinitionHaveItsPlace(t *testing.T) {
	const rolling, id = "osismFiles: [defs.yml], only: [Rolling]", "id: 7c9e6679-7425-40de-944b-e07fc1f90ae7"
	_, err := planOf(t, rolling, `version: "1.10"`, "version: latest, "+id)
	assert.ErrorContains(t, err, "defs.yml:11: each build of latest is a new image and cannot have a fixed ID")

	_, err = planOf(t, "orc: UNKNOWN, osismOverrides: {keepVersions: 2}, "+rolling,
		`version: "1.10"`, `version: "1.10", hidden: true, `+id, "login: admin", "status: deactivated")
	for _, want := range []string{
		"osismOverrides.keepVersions: the orc back end does not support keepVersions",
		"defs.yml:2: the orc back end does not support a deactivated image",
		"defs.yml:11: the orc back end does not support a fixed ID",
		"defs.yml:11: the orc back end does not support a hidden image",
	} {
		assert.ErrorContains(t, err, want)
	}
}

func TestOnlyADefinitionThatIsUsedStopsTheRun(t *testing.T) {
	const all = "osismFiles: [defs.yml]"
	p, err := planOf(t, all, "login: admin", "steward: ops", `version: "1.9"`, `version: "1.9", signed_by: ops`)
	require.NoError(t, err)
	assert.Subset(t, p.warnings(time.Now()), []string{
		`defs.yml:4: ignoring the unknown key "steward"`, `defs.yml:10: ignoring the unknown key "signed_by"`,
	})

	_, err = planOf(t, all, "login", "logni")
	assert.ErrorContains(t, err, `did you mean "login"`)
	_, err = planOf(t, all+", exclude: [Rolling]", "login", "logni")
	assert.NoError(t, err)
	assert.True(t, entriesOf(t, all, "ftp://origin.example/gone.img", "gone.img")["Dormant"].Frozen)
	for _, slip := range []string{"enable: flase", "enabel: false"} {
		_, err = planOf(t, all, "enable: false", slip)
		assert.ErrorContains(t, err, "defs.yml:21: ", slip)
	}
}

func TestTheGuardOfRelease010CanBeRefreshedAndDeleted(t *testing.T) {
	guard := Offer.Resources[0]
	const urn = "urn:pulumi:dev::test::openstackx:index:ImageCatalog$openstackx:index:ImageBackendGuard::images-backend"
	state := property.NewMap(map[string]property.Value{"backend": property.New("series"), "onDelete": property.New("delete")})
	read, err := guard.Read(t.Context(), provider.ReadRequest{ID: "guard", Urn: urn, Inputs: state, Properties: state})
	require.NoError(t, err)
	assert.Equal(t, state, read.Properties)
	assert.NoError(t, guard.Delete(t.Context(), provider.DeleteRequest{ID: "guard", Urn: urn, Properties: state}))
}
