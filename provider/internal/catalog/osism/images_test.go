package osism

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/openstackx/pulumi-openstackx/provider/internal/component/problem"
	"github.com/openstackx/pulumi-openstackx/provider/internal/fetch/yamlfile"
)

const everyImageKey = `---
images:
  - name: Plinth
    enable: no
    shortname: plinth
    format: QCOW2
    login: plinth
    password: open-sesame
    min_disk: 8
    min_ram: "512"
    status: deactivated
    visibility: public
    multi: yes
    keep: true
    separator: "-"
    meta:
      architecture: x86_64
      hw_disk_bus: null
      hw_qemu_guest_agent: "yes"
      hw_vif_multiqueue_enabled: yes
      os_distro: debian
      os_version: 24.10
      provided_until: 2030-01-31
    tags: [base]
    latest_url:
      https://example.org/plinth-HEREBE\d+DRAGONS.qcow2
    latest_checksum_url: https://example.org/SUMS
    versions:
      - version: 1.10
        url: https://example.org/plinth.qcow2
        mirror_url: file:///srv/plinth.qcow2
        checksum: sha256:AB
        checksum_url: https://example.org/plinth.sha256
        build_date: 2026-01-08T23:30:00-05:00
        visibility: community
        os_version: "25"
        hidden: true
        id: 0B0E7A52-52E5-4B0B-9D0C-0C6F7E1F2A3B
        source: private
        image_description: never read
        meta: {patchlevel: "7", image_original_user: root}
`

func readImageText(text string, remote bool) ([]Image, error) {
	var problems problem.List
	file := File{Name: "f.yml", Remote: remote, Documents: yamlfile.Parse("f.yml", text, &problems)}
	if len(file.Documents) == 0 {
		return nil, problems.Err()
	}
	images, _ := Images([]File{file}, &problems)
	for _, image := range images {
		problems.Add("", image.Mistakes)
	}
	return images, problems.Err()
}

func TestEveryKeyOfAnImageDefinitionIsRead(t *testing.T) {
	images, err := readImageText(everyImageKey, false)
	require.NoError(t, err)
	require.Equal(t, []Image{{
		Identified: true, LatestURL: `https://example.org/plinth-HEREBE\d+DRAGONS.qcow2`, LatestChecksumsURL: "https://example.org/SUMS",
		Place: "f.yml:3", Name: "Plinth", Multi: true, Separator: "-", Keep: true, Format: "qcow2", Login: "plinth",
		MinDisk: 8, MinRAM: 512, Deactivated: true, Visibility: "public", Tags: []string{"base"},
		Meta: map[string]string{
			"architecture": "x86_64", "hw_disk_bus": "", "hw_qemu_guest_agent": "yes", "hw_vif_multiqueue_enabled": "True",
			"os_distro": "debian", "os_version": "24.10", "provided_until": "2030-01-31",
		},
		Versions: []ImageVersion{{
			Place: "f.yml:29", Version: "1.10", URL: "https://example.org/plinth.qcow2", MirrorURL: "file:///srv/plinth.qcow2",
			Checksum: "sha256:AB", ChecksumsURL: "https://example.org/plinth.sha256", BuildDate: "2026-01-08",
			Visibility: "community", OSVersion: "25", Hidden: true, ID: "0b0e7a52-52e5-4b0b-9d0c-0c6f7e1f2a3b",
			Meta: map[string]string{"patchlevel": "7", "image_original_user": "root"},
		}},
	}}, images)

	image, version := images[0], images[0].Versions[0]
	assert.Equal(t, []string{"hypervisor_type", "os_purpose", "replace_frequency", "uuid_validity"}, image.MissingMeta())
	assert.Equal(t, []string{"base", "os:debian"}, image.GlanceTags())
	assert.Equal(t, "Plinth", image.GlanceName(version))
	assert.Equal(t, map[string]string{
		"architecture": "x86_64", "hw_qemu_guest_agent": "yes", "hw_vif_multiqueue_enabled": "True", "os_distro": "debian",
		"os_version": "25", "provided_until": "2030-01-31", "patchlevel": "7", "image_original_user": "root",
		"image_name": "Plinth", "image_description": "Plinth",
	}, image.Properties(version))

	image.Multi = false
	assert.Equal(t, "Plinth-1.10", image.GlanceName(version))
	assert.Equal(t, "1.10", image.Properties(version)["os_version"])
}

func TestImageFilesAsPeopleSaveThem(t *testing.T) {
	read := func(name, text string) []Image {
		inFolderWith(t, map[string]string{name: text})
		var problems problem.List
		images, _ := Images(ReadFiles(t.Context(), ImageFiles, []string{"."}, &problems), &problems)
		require.NoError(t, problems.Err(), text)
		for i := range images {
			images[i].Place, images[i].Versions[0].Place = "", ""
		}
		return images
	}
	wide, err := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(everyImageKey)
	require.NoError(t, err)
	want := read("f.yml", everyImageKey)
	for title, text := range map[string]string{
		"BOM and CRLF":    "\ufeff" + strings.ReplaceAll(everyImageKey, "\n", "\r\n"),
		"UTF-16":          wide,
		"comments":        strings.ReplaceAll(everyImageKey, "\n", "  # note\n"),
		"trailing spaces": strings.ReplaceAll(everyImageKey, "\n", "  \n"),
		"true and false":  strings.NewReplacer("enable: no", "enable: False", "multi: yes", "multi: true").Replace(everyImageKey),
		"quoted values":   strings.NewReplacer("24.10", `"24.10"`, "1.10", "'1.10'", "2030-01-31", `"2030-01-31"`).Replace(everyImageKey),
		"three documents": "images: []\n" + everyImageKey + "---\n",
		"merge key":       strings.NewReplacer("---", "base: &base {min_disk: 8, login: other}", "min_disk: 8", "<<: *base").Replace(everyImageKey),
	} {
		assert.Equal(t, want, read("f.yaml", text), title)
	}
}

func TestMistakesInImageDefinitions(t *testing.T) {
	for _, test := range []struct{ old, new, want string }{
		{"images:", "image:", `f.yml:2: unknown key "image"; did you mean "images"?`},
		{"min_disk", "mindisk", `f.yml:9: unknown key "mindisk"; did you mean "min_disk"?`},
		{"os_distro", "os_disto", `f.yml:21: unknown key "os_disto"; did you mean "os_distro"?`},
		{"mirror_url", "mirror-url", `f.yml:31: unknown key "mirror-url"; did you mean "mirror_url"?`},
		{"    multi: yes\n", "", `f.yml:3: the key "multi" is missing`},
		{"name: Plinth", `name: ""`, "f.yml:3: name: must not be empty"},
		{"keep: true", "keep: 3", `f.yml:14: keep: "3" is neither true nor false`},
		{"min_disk: 8", "min_disk: -8", "-8 is negative"},
		{"QCOW2", "img", `format: "img" is not one of`},
		{"2026-01-08T23:30:00-05:00", "01/02/2026", "write YYYY-MM-DD"},
		{"2026-01-08T23:30:00-05:00", "2026-02-30", "write YYYY-MM-DD"},
		{"0B0E7A52-", "", "is not a UUID"},
		{"url: https://example.org/plinth.qcow2", "url: example.org/plinth.qcow2", "f.yml:30: url: is not a URL"},
		{"source: private", "checksums_url: https://example.org/SUMS", "not both"},
		{everyImageKey[strings.Index(everyImageKey, "    versions:"):], "    versions: []", "lists no version"},
		{everyImageKey, "images: []", "the file defines no image"},
	} {
		require.Contains(t, everyImageKey, test.old)
		_, err := readImageText(strings.Replace(everyImageKey, test.old, test.new, 1), false)
		assert.ErrorContains(t, err, test.want)
	}
}

func TestADefinitionFromAURLCannotNameALocalFile(t *testing.T) {
	const definition = `images: [{name: a, multi: true, visibility: public, versions: [{version: "1", KEYS}]}]`
	const web = "url: https://example.org/a, "
	for _, address := range []string{"file:///data/a.img", "FILE:a.img", " file:a.img", "/data/a.img", "https:a.img"} {
		for _, keys := range []string{"url", web + "mirror_url", web + "checksums_url", web + "checksum_url"} {
			_, err := readImageText(strings.Replace(definition, "KEYS", keys+`: "`+address+`"`, 1), true)
			require.Error(t, err, "%s: %s", keys, address)
			assert.Regexp(t, "may not refer to a local file|is not a URL", err.Error())
		}
	}
	_, err := readImageText(strings.Replace(definition, "KEYS", web, 1), true)
	assert.NoError(t, err)
}

func FuzzImages(f *testing.F) {
	f.Add(everyImageKey)
	f.Add("images: [1, [], {versions: [x, {id: [], url: {}, build_date: []}], meta: 3}]")
	f.Fuzz(func(t *testing.T, text string) {
		images, err := readImageText(text, true)
		if err != nil {
			return
		}
		require.NotEmpty(t, images)
		for _, image := range images {
			require.NotEmpty(t, image.Name)
			require.NotEmpty(t, image.Versions)
			for _, version := range image.Versions {
				require.Regexp(t, "^(http|ftp)s?://", version.URL)
				image.Properties(version)
			}
		}
	})
}
