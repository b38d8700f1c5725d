package series

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/openstackx/pulumi-openstackx/provider/internal/openstack/glance"
)

var today = time.Date(2026, time.June, 15, 12, 0, 0, 0, time.UTC)

func seriesOf(args Args) *series {
	args.Name, args.Mark, args.Stack = "Ubuntu", "m", "p/s"
	args.OnDelete = cmp.Or(args.OnDelete, "delete")
	return &series{Args: args, generation: "g", now: today}
}

func build(n int) Version {
	return Version{Label: fmt.Sprint(n), URL: "https://mirror.example/disk.img", Checksum: fmt.Sprintf("%064x", n), BuildDate: "2026-01-01"}
}

// carryOut does in memory what an update does in Glance, with every expired image free to go.
func carryOut(s *series, images []glance.Image) []glance.Image {
	for _, slot := range s.plan(images).listed {
		if slot.missing {
			uploaded := s.draft(*slot.version, newToken())
			uploaded.Status, uploaded.Properties[keyState] = glance.Active, verified
			images = append(images, uploaded)
		}
	}
	p := s.plan(images)
	var after []glance.Image
	for _, slot := range slices.Concat(p.listed, p.past) {
		if !isDue(slot.expiry, today) {
			after = append(after, slot.want)
		}
	}
	return after
}

func TestAnyHistoryOfInputsSettlesInOneUpdate(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	for range 100 {
		var images []glance.Image
		for range 10 {
			args := Args{
				KeepVersions: random.IntN(4), Protected: random.IntN(4) == 0, ShowRetired: random.IntN(2) == 0, OnDelete: pick("retain", "delete", "delete", "delete"),
				Visibility: pick(glance.Visibilities...), Tags: []string{pick("a", "b")},
				Properties: map[string]string{keyPurpose: "generic", pick("x", "y"): "1", keyValidity: pick("none", "last-2", "2026-01-01", "forever")},
			}
			for _, n := range random.Perm(12)[:1+random.IntN(3)] {
				args.Versions = append(args.Versions, build(n))
			}
			s := seriesOf(args)
			images = carryOut(s, images)

			p := s.plan(images)
			require.True(t, p.settled(), "%+v", p)
			require.Equal(t, newestFirst(args.Versions)[0].Label, labelOf(*p.incumbent))
			require.False(t, slices.ContainsFunc(p.past, func(slot slot) bool { return isDue(slot.expiry, today) }))
			names := map[string]bool{}
			for _, image := range images {
				names[image.Name] = true
				require.Equal(t, image.ID == p.incumbent.ID, image.Name == "Ubuntu")
				require.Equal(t, image.ID == p.incumbent.ID, image.Properties[keyPurpose] == "generic")
				require.LessOrEqual(t, strings.Count(image.Name, " "), 1, "SCS drops one word to find the successor")
			}
			require.Len(t, names, len(images))
			if args.KeepVersions > 0 && !args.retains() {
				require.LessOrEqual(t, len(images), args.KeepVersions)
			}
		}
	}
}

func TestExpiry(t *testing.T) {
	for _, c := range []struct {
		keep            int
		series, promise string
		rank            int
		want            string
	}{
		{2, "forever", "forever", 2, expiresNow},
		{2, "last-1", "last-1", 1, ""},
		{0, "", "", 9, ""},
		{0, "none", "last-2", 9, ""},
		{0, "notice", "2020-01-01", 9, ""},
		{0, "last-0", "", 9, ""},
		{0, "last-3", "last-3", 2, ""},
		{0, "last-3", "last-3", 3, expiresNow},
		{0, "last-2", "none", 2, expiresNow},
		{0, "last-2", "last-4", 3, ""},
		{0, "last-2", "forever", 9, ""},
		{0, "last-2", "notice", 9, ""},
		{0, "last-2", "2026-12-31", 2, "2027-01-01"},
		{0, "2027-06-30", "2026-02-28", 1, "2026-03-01"},
		{0, "2027-06-30", "", 1, "2027-07-01"},
	} {
		s := seriesOf(Args{KeepVersions: c.keep, Properties: map[string]string{keyValidity: c.series}})
		image := glance.Image{Properties: map[string]string{keyValidity: c.promise}}
		assert.Equal(t, c.want, s.expiry(image, c.rank), "%+v", c)
		s.OnDelete = "retain"
		assert.Empty(t, s.expiry(image, c.rank))
	}
	assert.True(t, isDue("2026-06-15", today))
	assert.False(t, isDue("2026-06-16", today))
	assert.False(t, isDue("", today))
}

func TestRetentionFollowsPublicationAndNotLabels(t *testing.T) {
	var images []glance.Image
	for _, n := range []int{5, 9, 2, 3} {
		images = carryOut(seriesOf(Args{Versions: []Version{build(n)}, KeepVersions: 2}), images)
	}
	assert.Equal(t, []string{"3", "2"}, []string{labelOf(images[0]), labelOf(images[1])})
}

func TestWhichBuildAnImageHolds(t *testing.T) {
	sha512 := strings.Repeat("a", 128)
	image := carryOut(seriesOf(Args{Versions: []Version{build(1)}}), nil)[0]
	image.HashAlgo, image.HashValue, image.DiskFormat = "sha512", sha512, "qcow2"
	for name, c := range map[string]struct {
		change func(*Version)
		holds  bool
	}{
		"another mirror":              {func(v *Version) { v.URL = "https://other.example/x" }, true},
		"checksum dropped":            {func(v *Version) { v.Checksum = "" }, true},
		"label dropped":               {func(v *Version) { v.Label = "" }, true},
		"Glance's hash as checksum":   {func(v *Version) { v.Checksum = sha512 }, true},
		"rebuilt under its label":     {func(v *Version) { v.Checksum = build(2).Checksum }, false},
		"digest that cannot be tried": {func(v *Version) { v.URL, v.Checksum = v.URL+".xz", strings.Repeat("b", 128) }, false},
		"same bytes, next label":      {func(v *Version) { v.Label = "2" }, false},
		"a fixed ID that it has not":  {func(v *Version) { v.ID = "other" }, false},
		"nothing but the same URL":    {func(v *Version) { v.Label, v.Checksum = "", "" }, true},
		"nothing but another URL":     {func(v *Version) { v.Label, v.Checksum, v.URL = "", "", v.URL+"?build=2" }, false},
	} {
		v := build(1)
		c.change(&v)
		assert.Equal(t, c.holds, seriesOf(Args{}).holds(image, v), name)
	}
}

func TestTheManagerMayRotateBetweenTwoAdoptions(t *testing.T) {
	var images []glance.Image
	for n := 1; n <= 2; n++ {
		images = carryOut(seriesOf(Args{Versions: []Version{build(n)}}), images)
	}
	images = []glance.Image{release(images[0]), release(images[1]), {
		ID: "theirs", Name: "Ubuntu", Status: glance.Active, Tags: []string{"managed_by_osism"}, Properties: map[string]string{keyInternalVersion: "3"},
	}}
	images[0].Name = "Ubuntu (2)"
	s := seriesOf(Args{Versions: []Version{build(3)}, Adopt: true})
	s.Mark = "new"
	assert.Equal(t, "theirs", s.plan(images).incumbent.ID)
	images = carryOut(s, images)

	s.Versions, s.KeepVersions = []Version{build(4)}, 2
	assert.Equal(t, "theirs", carryOut(s, images)[1].ID)
}

func TestLabelsSortNaturally(t *testing.T) {
	ordered := []string{"0.6.2", "1", "1.9", "1.10", "2", "010", "20260108", "20260108.1", "99999999999999999999999", "v2", "v10", "zeta", Latest}
	for i, a := range ordered {
		for _, b := range ordered[i+1:] {
			assert.Negative(t, CompareLabels(a, b), "%s < %s", a, b)
			assert.Positive(t, CompareLabels(b, a), "%s > %s", b, a)
		}
	}
}

func TestLongNamesFitGlance(t *testing.T) {
	s := seriesOf(Args{Versions: []Version{build(1), build(2), build(3)}})
	s.Name = strings.Repeat("ü", glance.LongestName)
	for _, image := range append(carryOut(s, nil), s.draft(build(1), "id")) {
		assert.Len(t, []rune(image.Name), glance.LongestName)
	}
}

// Anyone who may edit an image can put anything into its records.
func FuzzRecordsOnAnImage(f *testing.F) {
	f.Add("current", "1", `{"properties":["os_distro"],"tags":["a"]}`, "2026-01-01 12:00", "last-2", "1.0", "sha256:00")
	f.Add("", "-9999999999999999999", `{"properties":["openstackx_mark"]}`, "2026-13-01T", "last--1", " ", ":")
	f.Fuzz(func(t *testing.T, state, sequence, managed, date, validity, label, checksum string) {
		s := seriesOf(Args{Versions: []Version{build(1)}, Properties: map[string]string{keyValidity: "last-3"}})
		image := s.withOwner(glance.Image{ID: "id", Name: s.Name, Status: glance.Active, Properties: map[string]string{
			keyState: state, keySequence: sequence, keyManaged: managed, keyBuildDate: date, keyValidity: validity, keyVersion: label, keyChecksum: checksum,
		}})
		p := s.plan(carryOut(s, []glance.Image{image}))
		require.NotNil(t, p.incumbent)
		require.Equal(t, "1", labelOf(*p.incumbent))
	})
}

func TestOnlyAPublishedImageRecordsADigest(t *testing.T) {
	s := seriesOf(Args{Versions: []Version{build(1), build(2)}})
	images := carryOut(s, nil)
	uploading, snapshot := s.draft(build(3), "uploading"), images[0].Clone()
	uploading.Status = glance.Active
	snapshot.ID, snapshot.Properties[keyVersion] = "snapshot", "3"
	images = append(images, uploading, snapshot)

	assert.Equal(t, []string{"sha256:" + build(1).Checksum}, PublishedDigests(images, "Ubuntu", build(1)))
	assert.Empty(t, PublishedDigests(images, "Ubuntu", build(3)))
	assert.Empty(t, PublishedDigests(images, "Debian", build(1)))

	signed := build(1)
	signed.Resolved = Resolved{Signed: true, Signer: "A"}
	assert.Empty(t, PublishedDigests(images, "Ubuntu", signed, "A"), "no signature has vouched for that digest")
	images = carryOut(seriesOf(Args{Versions: []Version{signed}}), images[:2])
	assert.Len(t, PublishedDigests(images, "Ubuntu", signed, "A", "B"), 1)
	assert.Empty(t, PublishedDigests(images, "Ubuntu", signed, "B"), "its signer is no longer trusted")
}

func TestAConversionIsOfTheBuildThatWasPublished(t *testing.T) {
	images := carryOut(seriesOf(Args{Versions: []Version{build(1)}}), nil)
	images[0].DiskFormat = "qcow2"
	unverified := build(1)
	unverified.Checksum = ""
	newest := seriesOf(Args{Versions: []Version{unverified}, ConvertTo: "raw"}).plan(images).listed[0]
	assert.True(t, newest.missing)
	assert.Equal(t, build(1).Digest(), newest.version.Digest())
}

func TestAFollowedBuildIsDatedAgainstTheCurrentOne(t *testing.T) {
	following := func(n int, signedOn string) Version {
		return Version{URL: build(n).URL, ChecksumsURL: "SUMS", Resolved: Resolved{Checksum: build(n).Checksum, SignedOn: signedOn}}
	}
	s := seriesOf(Args{Versions: []Version{following(1, "")}})
	images := carryOut(s, nil)
	images[0].Properties[keyBuildDate] = "2026-06-01"
	date := func(v Version) error { return (&upload{series: s, version: v, plan: s.plan(images)}).date(today) }
	assert.NoError(t, date(following(2, "2026-06-02")))
	assert.ErrorContains(t, date(following(2, "2026-05-01")), "gone back", "a fresh copy of an old build")
	assert.NoError(t, date(following(1, "2026-05-01")), "the current build, uploaded again to convert it")
}

func TestALabelWithoutAChecksumKeepsItsSource(t *testing.T) {
	first := Version{Label: "1", URL: "https://mirror.example/a.img?signature=1"}
	images := carryOut(seriesOf(Args{Versions: []Version{first}}), nil)
	for name, c := range map[string]struct {
		version Version
		refused bool
	}{
		"another path":        {Version{URL: "https://mirror.example/b.img"}, true},
		"a file that is gone": {Version{File: "b.img", Resolved: Resolved{Problem: "gone"}}, true},
		"a list that is down": {Version{URL: "https://mirror.example/b.img", ChecksumsURL: "SUMS", Resolved: Resolved{Problem: "down"}}, true},
		"signed again":        {Version{URL: "https://mirror.example/a.img?signature=2"}, false},
		"through a mirror":    {Version{URL: "https://other.example/a.img", Origin: first.URL}, false},
	} {
		c.version.Label = first.Label
		conflict := seriesOf(Args{Versions: []Version{c.version, {Label: "2", URL: first.URL}}}).plan(images).conflict
		assert.Equal(t, c.refused, conflict != nil, name)
	}
}

func TestWhichDownloadsNothingProtects(t *testing.T) {
	const plain, secure = "http://mirror.example/a", "https://mirror.example/a"
	for _, v := range []Version{{URL: plain}, {URL: plain, Origin: secure}, {URL: plain, ChecksumsURL: plain}} {
		assert.ErrorContains(t, Args{}.checkTransport(v), "allowUnverified", "%+v", v)
		assert.NoError(t, Args{AllowUnverified: true}.checkTransport(v))
	}
	for _, v := range []Version{
		{URL: secure}, {URL: "http://127.0.0.1/a"}, {File: "a", Origin: plain},
		{URL: plain, Checksum: build(1).Checksum}, {URL: plain, ChecksumsURL: secure}, {URL: plain, ChecksumsURL: "SUMS"},
		{URL: plain, ChecksumsURL: plain, Resolved: Resolved{Signed: true}},
	} {
		assert.NoError(t, Args{}.checkTransport(v), "%+v", v)
	}
}

func TestExposureOutlivesEveryWayOfNarrowing(t *testing.T) {
	for _, visibility := range []string{glance.Public, glance.Community, glance.Shared} {
		open := seriesOf(Args{Versions: []Version{build(1)}, Visibility: visibility})
		open.projectIDs = []string{"p"}
		images := carryOut(open, nil)
		delete(images[0].Properties, keyExposed) // as release 0.1.0 left it
		assert.True(t, open.plan(images).settled())

		for _, next := range []int{1, 2} {
			after := carryOut(seriesOf(Args{Versions: []Version{build(next)}}), images)
			assert.Equal(t, glance.Private, after[next-1].Visibility)
			assert.True(t, exposed(after[next-1]), visibility)
			assert.Equal(t, next == 1, exposed(after[0]))
		}
	}
}

func TestMaxAgeDaysCountsWholeDays(t *testing.T) {
	for built, tooOld := range map[string]bool{"2026-06-05": false, "2026-06-04": true, "2026-06-04 23:00": true, "": false} {
		assert.Equal(t, tooOld, Args{MaxAgeDays: 10}.sourceError([]Image{{Built: built}}, today) != nil, built)
		assert.NoError(t, Args{}.sourceError([]Image{{Built: built}}, today))
	}
}

func TestTheLastDigestOfASignedFileIsNotUploaded(t *testing.T) {
	v := Version{ChecksumsURL: "SUMS", Resolved: Resolved{Checksum: build(1).Checksum, Problem: "revoked"}}
	assert.NoError(t, unverifiable(v))
	v.Resolved.Signed = true
	assert.ErrorContains(t, unverifiable(v), "revoked")
}
