package images

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/openstackx/pulumi-openstackx/provider/images/series"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component/input"
	"github.com/openstackx/pulumi-openstackx/provider/internal/fetch/retry"
	"github.com/openstackx/pulumi-openstackx/tests/support/imagesource"
)

// aResolver pins nothing, and runs in an update.
var aResolver = resolver{
	pinned:         func(string, series.Version, ...string) string { return "" },
	mayStillChange: func(input.Meta) bool { return false },
}

// resolveAll returns what is found for the first version of each entry.
func resolveAll(t *testing.T, r resolver, inputs string) (found []series.Resolved) {
	t.Helper()
	p, err := planOf(t, inputs)
	require.NoError(t, err)
	r.resolve(t.Context(), p.entries)
	for _, e := range p.entries {
		found = append(found, e.Versions[0].Resolved)
	}
	return found
}

// following declares the images 0.img, 1.img and so on, each with one of the checksums files.
func following(lists ...string) string {
	var images []string
	for i, list := range lists {
		images = append(images, fmt.Sprintf("{name: image-%d, url: 'https://origin.example/%[1]d.img', checksumsUrl: '%s'}", i, list))
	}
	return "images: [" + strings.Join(images, ", ") + "]"
}

func TestASharedChecksumsFileIsReadOnce(t *testing.T) {
	source := imagesource.New(t)
	list := source.Put("SUMS", imagesource.SHA256Sums(map[string][]byte{"0.img": {0}, "1.img": {1}}))
	found := resolveAll(t, aResolver, following(list, list, list))
	assert.Equal(t, "sha256:"+imagesource.SHA256([]byte{0}), found[0].Checksum)
	assert.Equal(t, "sha256:"+imagesource.SHA256([]byte{1}), found[1].Checksum)
	assert.Contains(t, found[2].Problem, list+`: the checksums file has no digest for "2.img"`)
	assert.True(t, found[2].Permanent)
	assert.Len(t, source.Requests(""), 1)
}

func TestAOneLineChecksumsFileMayNameTheDatedBuild(t *testing.T) {
	list := imagesource.New(t).Put("0.img.sha256", imagesource.SHA256Sums(map[string][]byte{"build7.img": {7}}))
	assert.Equal(t, "sha256:"+imagesource.SHA256([]byte{7}), resolveAll(t, aResolver, following(list))[0].Checksum)
}

func TestAMirroredFileIsFoundUnderItsPublishersName(t *testing.T) {
	list := imagesource.New(t).Put("SUMS", imagesource.SHA256Sums(map[string][]byte{"0.img": {0}, "1.img": {1}}))
	found := resolveAll(t, aResolver, "mirrors: {'https://origin.example/0.img': renamed.img}, "+following(list))
	assert.Equal(t, "sha256:"+imagesource.SHA256([]byte{0}), found[0].Checksum)
}

func TestAMirroredBuildIsDatedByItsOtherName(t *testing.T) {
	list := imagesource.New(t).Put("SUMS", imagesource.SHA256Sums(map[string][]byte{
		"0.img": {0}, "disk-9.7-20260108.img": {0}, "disk-9.7-20260301.iso": {1},
	}))
	assert.Equal(t, "2026-01-08", resolveAll(t, aResolver, "mirrors: {'https://origin.example': cache}, "+following(list))[0].Day)
}

func TestAnUnavailableChecksumsFileGetsOneRoundOfRetries(t *testing.T) {
	usual := retry.Default
	retry.Default.FirstWait, retry.Default.LongestWait = time.Millisecond, time.Millisecond
	defer func() { retry.Default = usual }()
	source := imagesource.New(t)
	source.Inject(imagesource.Fault{Status: http.StatusServiceUnavailable, Times: imagesource.Always})

	found := resolveAll(t, aResolver, following(slices.Repeat([]string{source.URL("SUMS")}, 8)...))
	require.Len(t, found, 8)
	for _, resolved := range found {
		assert.Contains(t, resolved.Problem, "503")
		assert.False(t, resolved.Permanent)
	}
	assert.Len(t, source.Requests(""), 1+retry.Default.Retries)
}

func TestAHostThatHangsCostsOneTimeoutAndHoldsUpNoOther(t *testing.T) {
	usual := checksumsTimeout
	require.Less(t, usual, time.Minute)
	checksumsTimeout = 2 * time.Second
	defer func() { checksumsTimeout = usual }()
	hanging, healthy := imagesource.New(t), imagesource.New(t)
	hanging.Inject(imagesource.Fault{Stall: true, Times: imagesource.Always})
	lists := []string{healthy.Put("SUM", []byte(digest))}
	for i := range 3 * requestsPerHost {
		lists = append(lists, hanging.URL(fmt.Sprint(i)))
	}

	began := time.Now()
	found := resolveAll(t, aResolver, following(lists...))
	assert.Less(t, time.Since(began), 2*checksumsTimeout)
	assert.Equal(t, "sha256:"+digest, found[0].Checksum)
	for _, resolved := range found[1:] {
		assert.Contains(t, resolved.Problem, "within 2s")
		assert.False(t, resolved.Permanent)
	}
	_, peak := hanging.Active()
	assert.LessOrEqual(t, peak, requestsPerHost)
}

func TestAChecksumsFileThatThisRunMayCreateIsNoMistake(t *testing.T) {
	inputs := following(imagesource.New(t).URL("missing"))
	assert.True(t, resolveAll(t, aResolver, inputs)[0].Permanent)
	previewing := aResolver
	previewing.mayStillChange = func(input.Meta) bool { return true }
	assert.False(t, resolveAll(t, previewing, inputs)[0].Permanent)
}

func TestOrcGetsTheResolvedDigest(t *testing.T) {
	source := imagesource.New(t)
	p, err := planOf(t, "orc: UNKNOWN, "+following("SECRET:"+source.Put("SUM", []byte(digest)), source.URL("missing")))
	require.NoError(t, err)
	aResolver.resolve(t.Context(), p.entries)
	found, missing := p.entries[0].Versions[0].digest(), p.entries[1].Versions[0].digest()
	assert.Equal(t, "sha256:"+digest, found.V.String())
	assert.False(t, found.Secret)
	assert.True(t, missing.Unknown, "a file that cannot be read must not pass for an image without a checksum")
}

func TestAWeakDigestInAChecksumsFileIsAWarning(t *testing.T) {
	p, err := planOf(t, following(imagesource.New(t).Put("MD5SUM", []byte(digest[:32]))))
	require.NoError(t, err)
	aResolver.resolve(t.Context(), p.entries)
	assert.Equal(t, []string{"images[0]: md5 detects damage but not tampering; use sha256 or sha512"}, p.warnings(time.Now()))
}

func TestOnlyAChecksumsFileThatTheKeysHaveSignedGivesADigest(t *testing.T) {
	source, ours, theirs := imagesource.New(t), imagesource.NewKey(t), imagesource.NewKey(t)
	list := imagesource.SHA256Sums(map[string][]byte{"a": {0}})
	source.Put("good.gpg", ours.Sign(t, list))
	source.Put("altered.gpg", ours.Sign(t, append(list, '#')))
	address := source.Put("SUMS", list)
	var images []string
	for i, signing := range [][2]string{
		{"good.gpg", ours.File}, {"good.gpg", theirs.File}, {"altered.gpg", ours.File}, {"missing.gpg", ours.File}, {"good.gpg", "UNKNOWN"},
	} {
		images = append(images, fmt.Sprintf("{name: i%d, url: 'https://h/a', checksumsUrl: '%s', signatureUrl: '%s', signingKeys: ['%s']}",
			i, address, source.URL(signing[0]), signing[1]))
	}
	images = append(images, fmt.Sprintf("{name: not-clear-signed, url: 'https://h/a', checksumsUrl: '%s', signingKeys: ['%s']}", address, ours.File))

	found := resolveAll(t, aResolver, "images: ["+strings.Join(images, ", ")+"]")
	assert.Equal(t, "sha256:"+imagesource.SHA256([]byte{0}), found[0].Checksum)
	assert.Equal(t, ours.Fingerprint, found[0].Signer)
	assert.NotEmpty(t, found[0].SignedOn)
	for i, resolved := range found[1:] {
		assert.Empty(t, resolved.Checksum, images[i+1])
		assert.Equal(t, !strings.Contains(images[i+1], "UNKNOWN"), strings.Contains(resolved.Problem, "sign"), resolved.Problem)
	}
}
