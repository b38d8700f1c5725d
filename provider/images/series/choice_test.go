package series

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/openstackx/pulumi-openstackx/provider/images/boottest"
	"github.com/openstackx/pulumi-openstackx/provider/internal/openstack/glance"
)

func digestOf(n int) string { return "sha256:" + strings.Repeat(fmt.Sprintf("%02x", n), 32) }

// nightly is what a followed checksums file gives on the n-th of January.
func nightly(n int) []Version {
	return []Version{{
		URL: "https://mirror.example/disk.img", ChecksumsURL: "https://mirror.example/SUMS",
		Resolved: Resolved{Checksum: digestOf(n)}, modified: fmt.Sprintf("2026-01-%02d", n),
	}}
}

func label(n int) string { return fmt.Sprintf("202601%02d", n) }

func after(inputs ...Args) (images []glance.Image) {
	for _, args := range inputs {
		images = carryOut(seriesOf(args), images)
	}
	return images
}

// layout has each image's label, with * if it has the name and ! if it is rejected.
func layout(images []glance.Image) string {
	var all []string
	for _, image := range images {
		text := strings.TrimPrefix(labelOf(image), "202601")
		if image.Name == "Ubuntu" {
			text += "*"
		}
		if isRejected(image) {
			text += "!"
		}
		all = append(all, text)
	}
	return strings.Join(all, " ")
}

func TestWhichBuildGetsTheName(t *testing.T) {
	one, two := Args{Versions: nightly(1)}, Args{Versions: nightly(2)}
	rejecting := func(n, keep int, references ...string) Args {
		return Args{Versions: nightly(n), KeepVersions: keep, RejectVersions: references}
	}
	listed := []Version{build(1), build(2), build(3)}
	for name, c := range map[string]struct {
		inputs      []Args
		want, unmet string
	}{
		"rejected by label":               {[]Args{one, two, rejecting(2, 0, label(2))}, "01* 02!", ""},
		"rejected by digest":              {[]Args{one, two, rejecting(2, 0, strings.ToUpper(digestOf(2)))}, "01* 02!", ""},
		"rejected by a digest's start":    {[]Args{one, two, rejecting(2, 0, digestOf(2)[7:19])}, "01* 02!", ""},
		"rejected before it comes":        {[]Args{one, rejecting(2, 0, digestOf(2))}, "01*", ""},
		"the next build":                  {[]Args{one, two, rejecting(2, 0, label(2)), rejecting(3, 0, label(2))}, "03* 01 02!", ""},
		"a good build outlasts a bad one": {[]Args{one, two, rejecting(2, 2, label(2)), rejecting(3, 2, label(2))}, "03* 01", ""},
		"rejected, deleted and on offer":  {[]Args{one, two, rejecting(2, 1, label(2)), rejecting(2, 1, label(2))}, "01*", ""},
		"taken back":                      {[]Args{one, two, rejecting(2, 0, label(2)), two}, "02* 01", ""},
		"taken back once deleted":         {[]Args{one, two, rejecting(2, 1, label(2)), two}, "02* 01", ""},
		"all rejected":                    {[]Args{one, two, rejecting(2, 1, label(1), label(2))}, "02! 01!", "no build can have the name"},
		"upstream withdraws it too":       {[]Args{one, two, rejecting(1, 0, label(2))}, "01* 02!", ""},
		"the newest listed one":           {[]Args{{Versions: listed, RejectVersions: []string{"3"}}}, "2* 1", ""},
		"the last good one is not listed": {[]Args{
			{Versions: listed[1:2]}, {Versions: listed[2:]}, {Versions: []Version{build(1), build(3)}, RejectVersions: []string{"3"}},
		}, "2* 1 3!", ""},
		"pinned":                    {[]Args{one, two, {Versions: nightly(3), PinVersion: label(1)}}, "01* 02", ""},
		"pinned, and keeping one":   {[]Args{one, two, {Versions: nightly(3), PinVersion: digestOf(1), KeepVersions: 1}}, "01*", ""},
		"pinned before it is there": {[]Args{{Versions: nightly(1), PinVersion: digestOf(1)}}, "01*", ""},
		"pinned among listed ones":  {[]Args{{Versions: listed, PinVersion: "1", KeepVersions: 2}}, "1* 3", ""},
		"no longer pinned":          {[]Args{one, two, {Versions: nightly(2), PinVersion: label(1)}, two}, "02* 01", ""},
		"unpinned after an upload":  {[]Args{two, {Versions: nightly(1), PinVersion: digestOf(1)}, two}, "02* 01", ""},
		"pinned and gone":           {[]Args{one, two, {Versions: nightly(3), PinVersion: "7", KeepVersions: 1}}, "02* 01", "has no build 7"},
		"pinned and rejected":       {[]Args{one, two, {Versions: nightly(2), PinVersion: label(2), RejectVersions: []string{digestOf(2)}}}, "01* 02!", "is rejected"},
	} {
		t.Run(name, func(t *testing.T) {
			images := after(c.inputs...)
			assert.Equal(t, c.want, layout(images))
			p := seriesOf(c.inputs[len(c.inputs)-1]).plan(images)
			assert.True(t, p.settled())
			assert.False(t, p.awaitsUpload())
			assert.NoError(t, p.regression)
			if c.unmet == "" {
				assert.NoError(t, p.unmet)
			} else {
				assert.ErrorContains(t, p.unmet, c.unmet)
			}
		})
	}
}

func TestNoHistoryGivesTheNameToARejectedBuild(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 300 {
		var images []glance.Image
		upstream := 1
		for range 12 {
			upstream += random.IntN(2)
			args := Args{Versions: nightly(upstream), KeepVersions: random.IntN(4), ShowRetired: random.IntN(2) == 0}
			for _, image := range images {
				switch random.IntN(8) {
				case 0:
					args.PinVersion = labelOf(image)
				case 1:
					args.RejectVersions = append(args.RejectVersions, labelOf(image))
				case 2:
					args.RejectVersions = append(args.RejectVersions, checksumOf(image).String())
				}
			}
			s := seriesOf(args)
			images = carryOut(s, images)
			p := s.plan(images)
			require.True(t, p.settled() && !p.awaitsUpload(), "%+v\n%s", args, layout(images))
			for _, image := range images {
				rejected := slices.ContainsFunc(args.RejectVersions, identityOf(image).is)
				require.Equal(t, rejected, isRejected(image))
				require.False(t, rejected && (image.Name == "Ubuntu" || !image.Hidden))
			}
			if args.PinVersion != "" {
				require.Equal(t, args.PinVersion, labelOf(*p.incumbent))
			}
		}
	}
}

func TestEndOfLife(t *testing.T) {
	args := Args{Versions: nightly(3), EndOfLife: "2026-06-15", ShowRetired: true}
	images := after(Args{Versions: nightly(1)}, Args{Versions: nightly(2)})
	on := func(now time.Time) plan {
		s := seriesOf(args)
		s.now = now
		return s.plan(images)
	}
	midnight := time.Date(2026, time.June, 15, 0, 0, 0, 0, time.UTC)
	eve := on(midnight.Add(-time.Second)).listed[0].want
	assert.Equal(t, "2026-06-15", eve.Properties[KeyProvidedUntil])
	assert.False(t, eve.Hidden)

	expiries := func() (all []string) {
		p := on(midnight)
		require.Empty(t, p.listed)
		for _, slot := range p.past {
			assert.True(t, slot.want.Hidden)
			all = append(all, slot.expiry)
		}
		return all
	}
	assert.Equal(t, []string{"2026-06-16", "2026-06-16"}, expiries(), "an update that was approved the evening before deletes nothing")
	images[0].Properties[keyValidity], images[1].Properties[keyValidity] = "2026-12-31", "forever"
	assert.Equal(t, []string{"2027-01-01", ""}, expiries())
	args.OnDelete = "retain"
	assert.Equal(t, []string{"", ""}, expiries())
}

func TestWhichBuildACopyTakes(t *testing.T) {
	// The n-th build was published on the n-th of June.
	source := func(inputs ...Args) []glance.Image {
		images := after(inputs...)
		for i, image := range images {
			day, _ := time.Parse(compactDay, labelOf(image))
			images[i].Created, images[i].HashAlgo, images[i].HashValue = day.AddDate(0, 5, 0), "sha512", strings.Repeat("f", 128)
		}
		return images
	}
	three := []Args{{Versions: nightly(1)}, {Versions: nightly(8)}, {Versions: nightly(14)}}
	then := func(args Args) []glance.Image { return source(append(slices.Clone(three), args)...) }
	snapshot := source(three...)[0].Clone()
	snapshot.ID = "snapshot"
	late := source(three...)
	late[1].Properties[keyPublished] = "2026-06-13T00:00:00Z"

	for name, c := range map[string]struct {
		images   []glance.Image
		wanted   Wanted
		want     string
		rejected []string
	}{
		"the current one":                   {source(three...), Wanted{}, label(14), nil},
		"the newest that is old enough":     {source(three...), Wanted{MinAgeDays: 7}, label(8), nil},
		"an older one, and the 5th is here": {source(three...), Wanted{MinAgeDays: 8}, "minAgeDays (8)", nil},
		"a newer one, and the 5th is here":  {source(three...), Wanted{MinAgeDays: 7}, label(8), nil},
		"not quite":                         {source(three...), Wanted{MinAgeDays: 8}, label(1), nil},
		"published after its upload":        {late, Wanted{MinAgeDays: 7}, label(1), nil},
		"none is old enough":                {source(three...), Wanted{MinAgeDays: 15}, "minAgeDays (15)", nil},
		"a pin needs no age":                {source(three...), Wanted{MinAgeDays: 15, Pin: digestOf(14)}, label(14), nil},
		"rejected here":                     {source(three...), Wanted{Rejected: []string{label(14)}}, label(8), nil},
		"pinned there":                      {then(Args{Versions: nightly(14), PinVersion: label(1)}), Wanted{}, label(1), nil},
		"rejected there":                    {then(Args{Versions: nightly(14), RejectVersions: []string{label(8)}}), Wanted{MinAgeDays: 7}, label(1), []string{digestOf(8)}},
		"rejected and deleted there":        {then(Args{Versions: nightly(14), RejectVersions: []string{label(14)}, KeepVersions: 1}), Wanted{}, label(8), []string{digestOf(14)}},
		"only a snapshot":                   {[]glance.Image{snapshot}, Wanted{}, "is not an ImageCatalog image", nil},
		"withdrawn there":                   {then(Args{Versions: nightly(14), EndOfLife: "2026-06-15"}), Wanted{}, "end of life", nil},
	} {
		t.Run(name, func(t *testing.T) {
			c.wanted.Here = func() []glance.Image { return source(Args{Versions: nightly(5)}) }
			if !strings.HasSuffix(name, "the 5th is here") {
				c.wanted.Here = func() []glance.Image { return nil }
			}
			found := Copy{}.Choose(Members(c.images, "Ubuntu"), c.wanted, today)
			got := found.Problem + found.Waiting
			if found.Build != nil {
				got = found.Build.Label
			}
			assert.Contains(t, got, c.want)
			assert.ElementsMatch(t, c.rejected, found.Rejected)
		})
	}
}

func TestARejectionGivesTheNameToNoUntestedBuild(t *testing.T) {
	listed := []Version{build(1), build(2)}
	images := after(Args{Versions: listed})
	s := seriesOf(Args{Versions: listed, RejectVersions: []string{"2"}, BootTest: &boottest.Settings{}})
	assert.True(t, s.needsTest(s.plan(images)))
	s.withoutUploads = true
	assert.Equal(t, "1 2!", layout(carryOut(s, images)))
}

func TestAnOutageOfACopysSourceDeletesAndAdoptsNothing(t *testing.T) {
	s := seriesOf(Args{Versions: []Version{{}}, Adopt: true, Copy: &Copy{KeepID: true, Problem: "it is down"}})
	s.Versions = s.resolvedVersions()
	p := s.plan([]glance.Image{s.draft(build(1), "unfinished"), {ID: "by hand", Name: "Ubuntu", Status: glance.Active}})
	assert.Empty(t, p.leftovers)
	assert.Empty(t, p.claims)
}
