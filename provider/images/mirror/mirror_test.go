package mirror

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"github.com/openstackx/pulumi-openstackx/provider/images/presets"
	"github.com/openstackx/pulumi-openstackx/tests/support/imagesource"
)

func run(t *testing.T, args ...string) (out, log string, err error) {
	var result, progress strings.Builder
	err = Run(t.Context(), args, &result, &progress)
	return result.String(), progress.String(), err
}

// contents maps the paths in a folder, with a leading slash, to the files' bytes.
func contents(t *testing.T, folder string) map[string]string {
	files := map[string]string{}
	require.NoError(t, filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			var data []byte
			data, err = os.ReadFile(path)
			files[filepath.ToSlash(strings.TrimPrefix(path, folder))] = string(data)
		}
		return err
	}))
	return files
}

func TestALaterRunDownloadsOnlyWhatIsNew(t *testing.T) {
	site, folder := imagesource.NewPublishers(t), t.TempDir()
	ubuntu, debian := site.Publish(t, "ubuntu-24.04"), site.Publish(t, "debian-12")
	mirror := func() (out, log string) {
		site.Reset()
		out, log, err := run(t, "--standard", "recommended", folder, "--preset", "debian-12", "--from", site.URL(""), "--signing-key", site.Key.File)
		require.NoError(t, err)
		files := contents(t, folder)
		assert.Len(t, files, 5)
		for _, build := range []imagesource.Build{ubuntu, debian} {
			assert.Equal(t, string(build.QCOW2), files[build.Path])
			assert.Contains(t, files[build.ChecksumsPath], filepath.Base(build.Path))
			info, err := os.Stat(folder + build.Path)
			require.NoError(t, err)
			assert.Equal(t, build.Day, info.ModTime().UTC())
		}
		return out, log
	}

	out, log := mirror()
	var printed struct{ Mirrors map[string]string }
	require.NoError(t, yaml.Unmarshal([]byte(out), &printed))
	assert.Equal(t, map[string]string{
		"https://cloud-images.ubuntu.com": filepath.Join(folder, "cloud-images.ubuntu.com"),
		"https://cloud.debian.org":        filepath.Join(folder, "cloud.debian.org"),
	}, printed.Mirrors)
	assert.Regexp(t, `Ubuntu 24.04: [\d.]+ \w+ of [\d.]+ KiB \(\d+%\)`, log)
	assert.Contains(t, log, "signed by "+site.Key.Fingerprint)
	assert.Contains(t, log, "ubuntu-capi-image")

	ubuntu = site.Publish(t, "ubuntu-24.04")
	_, log = mirror()
	assert.Contains(t, log, "Debian 12: up to date")
	assert.Empty(t, site.Requests(debian.Path))

	require.NoError(t, os.Truncate(folder+debian.Path, 100_000))
	mirror()
	assert.Empty(t, site.Requests(ubuntu.Path))

	// The copy verifies as the publisher's site does.
	_, _, err := run(t, "--check", "--standard", "recommended", "--from", folder, "--signing-key", site.Key.File)
	assert.NoError(t, err)
}

func TestAFailureLeavesTheEarlierBuildAndHoldsUpNoOther(t *testing.T) {
	for want, spoil := range map[string]func(*imagesource.Publishers, imagesource.Build){
		"checksum mismatch":        func(site *imagesource.Publishers, b imagesource.Build) { site.Put(b.Path, b.QCOW2[:100_000]) },
		"the signature is missing": func(site *imagesource.Publishers, b imagesource.Build) { site.Remove(b.SignaturePath) },
		"does not match the file":  func(site *imagesource.Publishers, b imagesource.Build) { site.Put(b.ChecksumsPath, []byte("x")) },
	} {
		site, folder := imagesource.NewPublishers(t), t.TempDir()
		args := []string{"--preset", "almalinux-9", folder, "--from", site.URL(""), "--signing-key", site.Key.File}
		site.Publish(t, "almalinux-9")
		_, _, err := run(t, args...)
		require.NoError(t, err)
		before := contents(t, filepath.Join(folder, "repo.almalinux.org"))

		spoil(site, site.Publish(t, "almalinux-9"))
		rocky := site.Publish(t, "rocky-8")
		_, _, err = run(t, append(args, "--preset", "rocky-8")...)
		assert.ErrorContains(t, err, "AlmaLinux 9: ")
		assert.ErrorContains(t, err, want)
		assert.Equal(t, before, contents(t, filepath.Join(folder, "repo.almalinux.org")))
		assert.FileExists(t, folder+rocky.Path)
	}
}

// This is `make check-presets`.
func TestCheckAsksEveryPublisherAndDownloadsNoImage(t *testing.T) {
	site := imagesource.NewPublishers(t)
	var builds []imagesource.Build
	for _, preset := range presets.All() {
		builds = append(builds, site.Publish(t, preset.ID))
	}
	args := []string{"--check", "--preset", "all", "--from", site.URL("")}
	out, _, err := run(t, append(args, "--signing-key", site.Key.File)...)
	require.NoError(t, err)
	for i, preset := range presets.All() {
		assert.Contains(t, out, preset.Name+": sha")
		assert.Empty(t, site.Requests(builds[i].Path))
		assert.Len(t, site.Requests(builds[i].ChecksumsPath), 1)
	}

	out, _, err = run(t, args...)
	for _, preset := range presets.All() {
		if preset.SigningKey == "" {
			assert.Regexp(t, preset.Name+": .*, not signed", out)
		} else {
			assert.Regexp(t, preset.Name+": .*only "+preset.Fingerprint+" is trusted", err.Error())
		}
	}
}

func definition(name, fields string) string {
	return fmt.Sprintf("- {name: %s, multi: true, format: raw, visibility: public, %s}\n", name, fields)
}

func TestDefinitionFiles(t *testing.T) {
	site, folder := imagesource.New(t), t.TempDir()
	disk := imagesource.Raw("disk", 4096)
	packed := imagesource.Compress(t, "gzip", disk)
	version := func(fields string, args ...any) string { return "versions: [{" + fmt.Sprintf(fields, args...) + "}]" }
	file := "images:\n" +
		definition("Pinned", version("version: '1', url: %q, mirror_url: %q, checksum: %s",
			site.URL("gone"), site.Put("pinned.gz", packed)+"?token=s3cret", imagesource.SHA256(disk))) +
		definition("Followed", version("version: latest, url: %q, checksums_url: %q",
			site.Put("a b/followed", disk), site.Put("a b/SUMS", imagesource.SHA256Sums(map[string][]byte{"followed": disk})))) +
		definition("Bare", version("version: '1', url: %q", site.Put("bare", disk))) +
		definition("Off", "enable: false, "+version("version: '1', url: %q", site.URL("gone"))) +
		definition("Unwanted", version("version: '1', url: %q", site.URL("gone")))
	args := []string{"--osism-file", site.Put("images.yml", []byte(file)), "--exclude", "Unwanted", folder}
	host := filepath.Join(folder, localName(site.URL("")))

	out, log, err := run(t, args...)
	require.NoError(t, err)
	assert.NotContains(t, out+log, "s3cret")
	files := contents(t, host)
	assert.Len(t, files, 5)
	assert.Subset(t, files, map[string]string{"/pinned.gz": string(packed), "/a b/followed": string(disk), "/bare": string(disk), "/images.yml": file})

	_, log, err = run(t, args...)
	require.NoError(t, err)
	assert.Equal(t, 3, strings.Count(log, "up to date"))

	next := imagesource.Raw("next", 4096)
	site.PutFile("bare", imagesource.File{Data: next, Modified: time.Now()})
	_, _, err = run(t, args...)
	require.NoError(t, err)
	assert.Equal(t, string(next), contents(t, host)["/bare"])
}

func TestFollowLatest(t *testing.T) {
	site, folder := imagesource.New(t), t.TempDir()
	listed, current := imagesource.Raw("listed", 4096), imagesource.Raw("current", 4096)
	pinned := func(path string) string {
		return fmt.Sprintf("versions: [{version: '1', url: %q}]", site.Put(path, listed))
	}
	file := "images:\n" + definition("Pinned", pinned("pinned")) + definition("Followed", pinned("old")+fmt.Sprintf(
		", latest_url: %q, latest_checksum_url: %q",
		site.Put("current", current), site.Put("SUMS", imagesource.SHA256Sums(map[string][]byte{"current": current}))))
	_, log, err := run(t, "--follow-latest", "--osism-file", site.Put("images.yml", []byte(file)), folder)
	require.NoError(t, err)
	assert.Contains(t, log, "cannot follow Pinned")
	files := contents(t, filepath.Join(folder, localName(site.URL(""))))
	assert.ElementsMatch(t, []string{"/images.yml", "/pinned", "/current", "/SUMS"}, slices.Collect(maps.Keys(files)))
}

func TestMistakesStopBeforeAnyDownload(t *testing.T) {
	site, folder := imagesource.New(t), t.TempDir()
	saved := func(addresses ...string) string {
		text := "images:\n"
		for i, address := range addresses {
			text += definition(fmt.Sprint("I", i), fmt.Sprintf("versions: [{version: '1', url: %q}]", address))
		}
		path := filepath.Join(t.TempDir(), "images.yml")
		require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
		return path
	}
	for want, args := range map[string][]string{
		"nothing is selected":          {},
		"give one folder":              {"--preset", "all", "other"},
		"takes no folder":              {"--preset", "all", "--check"},
		"flag provided but not":        {"--presets", "all"},
		"the nearest are debian-12":    {"--preset", "debian"},
		"neither mandatory nor":        {"--standard", "all"},
		"would verify nothing":         {"--preset", "debian-13", "--signing-key", "key.asc"},
		"cannot read absent.asc":       {"--preset", "ubuntu-24.04", "--signing-key", "absent.asc"},
		"apply to the definitions":     {"--preset", "all", "--only", "Ubuntu"},
		"could lead out of the folder": {"--osism-file", saved(site.URL("a/%2e%2e/%2e%2e/%2e%2e/b"))},
		"would be one file":            {"--osism-file", saved(site.URL("a?id=1"), site.URL("a?id=2"))},
		"nothing to copy":              {"--osism-file", saved("file:local.img")},
	} {
		_, _, err := run(t, append(args, "--from", site.URL(""), folder)...)
		assert.ErrorContains(t, err, want)
	}
	assert.Empty(t, site.Requests(""))
	assert.Empty(t, contents(t, folder))

	out, _, err := run(t, "--help")
	assert.NoError(t, err)
	assert.Contains(t, out, "-signing-key path")
}

func TestUnsignedChecksumsOverPlainHTTPNeedTheOption(t *testing.T) {
	const list = "http://mirror.example/SUMS"
	assert.ErrorContains(t, options{}.checkProtected(list), "give --allow-unverified")
	assert.ErrorContains(t, options{from: "http://mirror.example"}.checkProtected("https://example.org/SUMS"), "plain HTTP")
	assert.NoError(t, options{allowUnverified: true}.checkProtected(list))
	assert.NoError(t, options{from: "copy"}.checkProtected(list))
}
