package images

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"strings"
	"testing"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/property"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"github.com/openstackx/pulumi-openstackx/provider/internal/catalog"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component/input"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component/problem"
)

var digest = strings.Repeat("ab", 32)

const definitions = `images:
  - name: Rolling
    format: qcow2
    login: admin
    min_ram: 512
    visibility: public
    multi: true
    meta: {os_distro: debian, os_version: "1", hw_disk_bus: scsi, hw_watchdog_action: reset}
    versions:
      - {version: "1.9", url: "https://origin.example/1.9.img", mirror_url: "https://osism.example/1.9.img", checksum: DIGEST}
      - {version: "1.10", url: "https://origin.example/1.10.img", checksum: DIGEST, checksums_url: "https://origin.example/SUMS", os_version: "2"}
  - name: Fixed
    visibility: private
    multi: false
    keep: true
    separator: "-"
    versions:
      - {version: v1, url: "file:///srv/a%20b.img", visibility: community}
      - {version: v2, url: "https://origin.example/v2.img", checksum_url: "https://origin.example/v2.sha256"}
  - name: Dormant
    enable: false
    visibility: public
    multi: true
    versions: [{version: "1", url: "ftp://origin.example/gone.img"}]
`

// planOf reads inputs written as YAML, in which the text UNKNOWN is unknown and SECRET:x is a secret x.
// The file defs.yml holds the definitions above, with the changes given as pairs of old and new text.
func planOf(t *testing.T, inputs string, changes ...string) (*plan, error) {
	t.Helper()
	t.Chdir(t.TempDir())
	text := strings.ReplaceAll(strings.NewReplacer(changes...).Replace(definitions), "DIGEST", digest)
	require.NoError(t, os.WriteFile("defs.yml", []byte(text), 0o600))
	var plain map[string]any
	require.NoError(t, yaml.Unmarshal([]byte(strings.ReplaceAll("{"+inputs+"}", "DIGEST", digest)), &plain))
	raw := resource.NewPropertyMapFromMapRepl(plain, nil, func(v any) (resource.PropertyValue, bool) {
		text, _ := v.(string)
		if hidden, secret := strings.CutPrefix(text, "SECRET:"); secret {
			return resource.MakeSecret(resource.NewProperty(hidden)), true
		}
		return resource.ToResourcePropertyValue(property.New(property.Computed)), text == "UNKNOWN"
	})
	var args Args
	var problems problem.List
	input.Decoder{Problems: &problems}.Decode(resource.FromResourcePropertyMap(raw), &args)
	p := readEntries(t.Context(), &args, &problems)
	return p, problems.Err()
}

func entriesOf(t *testing.T, inputs string, changes ...string) map[string]entry {
	t.Helper()
	p, err := planOf(t, inputs, changes...)
	require.NoError(t, err)
	entries := map[string]entry{}
	for _, e := range p.entries {
		entries[e.Name] = e
	}
	return entries
}

func sourceOf(e entry, v version) string { return e.propertiesWithSource(v).V["image_source"] }

func TestDefinitionsBecomeEntries(t *testing.T) {
	entries := entriesOf(t, "osismFiles: [defs.yml]")
	require.Len(t, entries, 4)

	rolling := entries["Rolling"]
	older, newer := rolling.Versions[0], rolling.Versions[1]
	assert.Equal(t, []string{"managed_by_osism", "os:debian"}, rolling.allTags().V)
	assert.Equal(t, catalog.Delete, rolling.OnDelete.V)
	assert.Equal(t, "https://osism.example/1.9.img", older.URL.V)
	assert.Equal(t, "https://origin.example/1.9.img", sourceOf(rolling, older))
	assert.Equal(t, "1", rolling.propertiesOf(older).V["os_version"])
	assert.Equal(t, "2", rolling.propertiesOf(newer).V["os_version"])
	assert.False(t, newer.ChecksumsURL.Set, "a pinned version goes by its checksum")

	first, second := entries["Fixed-v1"], entries["Fixed-v2"]
	assert.Equal(t, catalog.Retain, first.OnDelete.V)
	assert.Equal(t, "/srv/a b.img", first.Versions[0].File.V)
	assert.Equal(t, "private", sourceOf(first, first.Versions[0]))
	assert.Equal(t, community, first.visibilityOf(first.Versions[0]).V)
	assert.Equal(t, "v2", second.Properties.V["os_version"])
	assert.Equal(t, "https://origin.example/v2.sha256", second.Versions[0].ChecksumsURL.V)

	assert.True(t, entries["Dormant"].Frozen)
}

func TestCatalogSettingsReachTheEntries(t *testing.T) {
	entries := entriesOf(t, `osismFiles: [defs.yml], exclude: [Dormant], adopt: true, managedTag: "",
		osismOverrides: {projects: [team], keepVersions: 2}`)
	require.Len(t, entries, 3)
	for _, e := range entries {
		assert.Equal(t, shared, e.visibilityOf(e.Versions[0]).V, e.Name)
		assert.Equal(t, 2, e.KeepVersions.V)
		assert.Equal(t, catalog.Retain, e.OnDelete.V)
		assert.NotContains(t, e.allTags().V, "managed_by_osism")
	}
	assert.False(t, entriesOf(t, "osismFiles: [defs.yml], osismOverrides: {enable: true}", "ftp:", "https:")["Dormant"].Frozen)
	assert.False(t, entriesOf(t, "osismFiles: [defs.yml], images: [{name: Dormant, file: a}]")["Dormant"].fromFile,
		"a disabled definition gives way")
	assert.Empty(t, entriesOf(t, "images: [{name: a, file: a}]")["a"].allTags().V)
}

func TestMirrors(t *testing.T) {
	const origin = "https://origin.example/pub/a%20b.img"
	for name, test := range map[string]struct {
		mirrors, url, file string
		secret             bool
	}{
		"slashes do not matter": {mirrors: `"https://origin.example/": "http://m.example/x"`, url: "http://m.example/x/pub/a%20b.img"},
		"longest wins": {
			mirrors: `"https://origin.example": "http://short.example", "https://origin.example/pub": "http://long.example/"`,
			url:     "http://long.example/a%20b.img",
		},
		"whole segments only": {mirrors: `"https://origin.ex": "https://me:pw@m", "https://origin.example/pu": "http://m"`, url: origin},
		"a folder":            {mirrors: `"https://origin.example": ./cache/`, file: "cache/pub/a b.img"},
		"a file URL":          {mirrors: `"https://origin.example": "file:///srv"`, file: "/srv/pub/a b.img"},
		"credentials":         {mirrors: `"https://origin.example": "https://me:pw@m"`, url: "https://me:pw@m/pub/a%20b.img", secret: true},
		"a secret":            {mirrors: `"https://origin.example": "SECRET:https://m/token"`, url: "https://m/token/pub/a%20b.img", secret: true},
		"unknown":             {mirrors: `"https://origin.example": UNKNOWN`},
	} {
		t.Run(name, func(t *testing.T) {
			v := entriesOf(t, fmt.Sprintf(`mirrors: {%s}, images: [{name: a, url: "%s", checksumsUrl: "%[2]s"}]`, test.mirrors, origin))["a"].Versions[0]
			assert.Equal(t, test.url, v.URL.V)
			assert.Equal(t, test.file, v.File.V)
			assert.Equal(t, test.secret, v.location().Secret)
			assert.Equal(t, test.url+test.file == "", v.URL.Unknown)
			assert.Equal(t, v.location().V, v.ChecksumsURL.V)
			assert.Equal(t, origin, sourceOf(entry{}, v))
		})
	}
}

func TestASitesMirrorOfTheOriginBeatsTheDefinitionsOwn(t *testing.T) {
	url := func(mirrors string) string {
		return entriesOf(t, "osismFiles: [defs.yml], mirrors: {"+mirrors+"}")["Rolling"].Versions[0].URL.V
	}
	assert.Equal(t, "http://a/1.9.img", url(`"https://origin.example": "http://a"`))
	assert.Equal(t, "http://b/1.9.img", url(`"https://origin.example": "http://a", "https://osism.example": "http://b"`))
}

func TestAChecksumGoesWithTheDefinitionsMirror(t *testing.T) {
	const inputs = `osismFiles: [defs.yml], only: [Rolling], mirrors: {"https://origin.example": "http://a"}`
	assert.Contains(t, entriesOf(t, inputs)["Rolling"].mismatchHint, "describes its mirror_url")

	packed := []string{"origin.example/1.9.img", "origin.example/1.9.img.gz"}
	assert.Equal(t, "http://a/1.9.img.gz", entriesOf(t, inputs, packed...)["Rolling"].Versions[0].URL.V, "a series verifies what it unpacks")

	p, err := planOf(t, "orc: UNKNOWN, "+inputs, append(packed, `      - {version: "1.10"`, "#")...)
	require.NoError(t, err)
	assert.Equal(t, "https://osism.example/1.9.img", p.entries[0].Versions[0].URL.V)
	assert.Contains(t, p.warnings(time.Now())[0], "defs.yml:10: the checksum describes mirror_url")
}

func TestNamesThatARetiredImageCouldGetAreReserved(t *testing.T) {
	p, err := planOf(t, "images: [{name: a, file: a}, {name: a 20260108, file: a}, {name: a 2, file: a}]")
	require.NoError(t, err)
	assert.Equal(t, map[string]input.Value[[]string]{"a": input.Of([]string{"a 20260108"})}, p.reservedNames())
}

func TestADefinitionFromAURLCannotClimbOutOfALocalMirror(t *testing.T) {
	for _, climb := range []string{"../x", "%2e%2e/x", `a/..%5Cx`} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			fmt.Fprintf(w, `images: [{name: a, multi: true, visibility: private, versions: [{version: "1", url: "https://origin.example/%s"}]}]`, climb)
		}))
		_, err := planOf(t, `osismFiles: ["https://origin.example/defs/a.yml"],
			mirrors: {"https://origin.example": cache, "https://origin.example/defs": "`+server.URL+`"}`)
		assert.ErrorContains(t, err, "could lead out of the mirror", climb)
		server.Close()
	}
}

func TestATokenInThePathOfADefinitionFileStaysSecret(t *testing.T) {
	const token = "t0keninpath"
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		text := strings.NewReplacer("DIGEST", digest, "file://", "https://h", "https://origin.example/1.10", "http://"+r.Host+"/"+token+"/1.10").Replace(definitions)
		fmt.Fprint(w, map[string]string{
			"good.yml": text, "slip.yml": strings.Replace(text, "login", "logni", 1), "flavors.yml": "mandatory: [a]", "empty.yml": "",
		}[path.Base(r.URL.Path)])
	}))
	defer server.Close()
	secret := "'SECRET:" + server.URL + "/" + token
	for inputs, want := range map[string]string{
		"osismFiles: [" + secret + "/slip.yml']":                                         `osismFiles[0]:4: unknown key "logni"`,
		"osismFiles: [" + secret + "/empty.yml']":                                        "osismFiles[0]: the file is empty",
		"osismFiles: [" + secret + "/flavors.yml']":                                      server.URL + "/[secret] does not define images",
		"osismFiles: ['https://h/flavors.yml'], mirrors: {'https://h': " + secret + "'}": server.URL + "/[secret]/flavors.yml does not define images",
	} {
		_, err := planOf(t, inputs)
		require.ErrorContains(t, err, want)
		assert.NotContains(t, err.Error(), token)
	}

	rolling := entriesOf(t, "osismFiles: ["+secret+"/good.yml'], only: [Rolling]")["Rolling"]
	elsewhere, beside := rolling.Versions[0], rolling.Versions[1]
	assert.Equal(t, "osismFiles[0]:2", rolling.place)
	assert.Equal(t, []any{false, ""}, []any{elsewhere.URL.Secret, elsewhere.Properties["image_source"]})
	assert.Equal(t, []any{true, "private"}, []any{beside.URL.Secret, beside.Properties["image_source"]})

	// The file comes from a mirror, and names its images under the original, secret address.
	mirror := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `images: [{name: a, multi: true, visibility: private, versions: [{version: "1", url: "https://h/%s/a.raw"}]}]`, token)
	}))
	defer mirror.Close()
	mirrored := entriesOf(t, "osismFiles: ['SECRET:https://h/"+token+"/a.yml'], mirrors: {'https://h': '"+mirror.URL+"'}")["a"].Versions[0]
	assert.Equal(t, []any{true, true, "private"}, []any{mirrored.URL.Secret, mirrored.Origin.Secret, mirrored.Properties["image_source"]})
}

func TestUnknownValuesPassEveryCheck(t *testing.T) {
	const image = `name: a, url: UNKNOWN, checksum: UNKNOWN, diskFormat: UNKNOWN, visibility: UNKNOWN, minDisk: UNKNOWN,
		minRam: UNKNOWN, loginUser: UNKNOWN, tags: [UNKNOWN], properties: {a: UNKNOWN}, protected: UNKNOWN`
	p, err := planOf(t, `transfer: UNKNOWN, stores: [a, b], adopt: UNKNOWN, adoptFrom: [p/s], parallelism: UNKNOWN, managedTag: UNKNOWN,
		images: [{`+image+`, projects: [p], keepVersions: UNKNOWN},
		{name: b, versions: [{version: UNKNOWN, file: UNKNOWN, buildDate: UNKNOWN}, {version: UNKNOWN, file: b}]}]`)
	require.NoError(t, err)
	assert.Empty(t, p.warnings(time.Now()))
	_, err = planOf(t, "orc: UNKNOWN, images: [{"+image+"}]")
	assert.NoError(t, err)
}

func TestWarnings(t *testing.T) {
	const conforming = `name: a, file: a, visibility: public, minRam: 512, loginUser: root, properties: {architecture: x86_64,
		os_distro: d, os_version: "1", os_purpose: generic, hw_disk_bus: scsi, image_description: d, replace_frequency: never,
		uuid_validity: none, provided_until: "2030-06-01"}`
	for inputs, want := range map[string]string{
		"images: [{" + conforming + "}]": "",
		"images: [{" + strings.Replace(conforming, "2030-06-01", "2029-12-30", 1) + "}]":   "its provided_until (2029-12-30) has passed",
		"images: [{" + strings.Replace(conforming, "name: a", "name: Debian 12", 1) + "}]": "SCS-0104: Debian 12: image_source is",
		`images: [{name: a, file: a}]`:                                         "",
		`images: [{name: a, file: a, visibility: public}]`:                     "SCS-0102: a: must have the properties architecture, os_distro",
		`images: [{name: a, file: a, visibility: public}], scsWarnings: false`: "",
		`images: [{name: a, url: "https://h/a"}]`:                              "images[0]: the download is not verified",
		`images: [{name: a, file: a, checksum: "` + digest[:32] + `"}]`:        "md5 detects damage but not tampering",
		`osismFiles: [defs.yml], only: [Fixed]`:                                "defs.yml:12: meta lacks architecture, hw_disk_bus",
		`osismFiles: [defs.yml], only: [Dormant]`:                              "",
	} {
		p, err := planOf(t, inputs)
		require.NoError(t, err)
		warnings := strings.Join(p.warnings(time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)), "\n")
		if assert.Contains(t, warnings, want, inputs); want == "" {
			assert.Empty(t, warnings, inputs)
		}
	}
}
