package walk

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/openstackx/pulumi-openstackx/tests/support/imagesource"
	"github.com/openstackx/pulumi-openstackx/tests/support/lab"
	"github.com/openstackx/pulumi-openstackx/tests/support/seriesrig"
)

// A nightly is an image that follows its publisher, is boot-tested in RegionOne, and is copied to RegionTwo.
type nightly struct {
	// random is its own, so that a seed gives the other edits with or without it.
	random   *rand.Rand
	two      *lab.Cloud
	flavor   string
	upstream int
	// pinned is 0 for none. The first build is never rejected, so there is always a good one.
	pinned   int
	rejected map[int]string
	ended    bool
	// published are the builds that have had the name after a clean run.
	published []int
}

const nightlyName = "nightly"

// WithNightly adds a [nightly] to a walk.
func WithNightly(w *walk) {
	w.nightly = &nightly{
		random: rand.New(rand.NewPCG(w.seed, 1)), two: seriesrig.InRegionTwo(w.t, w.cloud), flavor: w.cloud.NewFlavor(w.t, 1, 64, 1),
		upstream: 1, rejected: map[int]string{},
	}
}

func dayOf(build int) time.Time { return time.Date(2026, time.January, build, 0, 0, 0, 0, time.UTC) }

func (n *nightly) edit() string {
	build := pick(n.random, append(slices.Clone(n.published), n.upstream, n.upstream))
	switch choice := n.random.IntN(8); {
	case n.ended && choice < 5, choice == 7:
		n.ended = !n.ended
		return fmt.Sprintf("has ended: %t", n.ended)
	case n.pinned != 0 && choice < 3:
		n.pinned = 0
		return "is no longer pinned"
	case choice == 3 && n.rejected[build] != "":
		delete(n.rejected, build)
		return fmt.Sprintf("takes back the rejection of build %d", build)
	case choice == 4 && n.rejected[build] == "" && slices.Contains(n.published, build):
		n.pinned = build
		return fmt.Sprintf("is pinned to build %d", build)
	case choice >= 3 && build != 1 && build != n.pinned:
		n.rejected[build] = pick(n.random, []string{dayOf(build).Format("20060102"), "sha256:" + imagesource.SHA256(seriesrig.Disk(build))})
		return "rejects " + n.rejected[build]
	}
	n.upstream++
	return fmt.Sprintf("gets build %d", n.upstream)
}

func (n *nightly) declare(source *imagesource.Server, resources lab.Object) {
	disk := seriesrig.Disk(n.upstream)
	// The promise keeps the images at their end of life, and with them their IDs.
	copied := lab.Object{"name": nightlyName, "properties": lab.Object{"uuid_validity": "forever"}, "endOfLife": "2999-01-01"}
	if n.ended {
		copied["endOfLife"] = "2026-01-01"
	}
	followed := seriesrig.With(copied,
		"url", source.PutFile("nightly.raw", imagesource.File{Data: disk, Modified: dayOf(n.upstream)}),
		"checksumsUrl", source.Put("nightly.sums", imagesource.SHA256Sums(map[string][]byte{"nightly.raw": disk})),
		"rejectVersions", append([]string{}, slices.Sorted(maps.Values(n.rejected))...))
	if n.pinned != 0 {
		followed["pinVersion"] = dayOf(n.pinned).Format("20060102")
	}
	resources["staging"] = lab.Object{"type": "openstackx:ImageCatalog", "properties": lab.Object{
		"images":   []lab.Object{followed},
		"bootTest": lab.Object{"flavor": n.flavor},
	}}
	resources["production"] = lab.Object{
		"type": "openstackx:ImageCatalog", "options": lab.Object{"dependsOn": []string{"${staging}"}},
		"properties": lab.Object{
			"images": []lab.Object{copied}, "region": "RegionTwo", "copyFrom": lab.Object{"region": "RegionOne", "keepIds": true},
		},
	}
}

// requireNightly is for after a run that has exited with 0.
func (w *walk) requireNightly() {
	n := w.nightly
	buildOf := map[string]int{}
	for build := 1; build <= n.upstream; build++ {
		buildOf[imagesource.SHA512(seriesrig.Disk(build))] = build
	}
	var listed [2][]lab.Object
	for i, region := range []*lab.Cloud{w.cloud, n.two} {
		listed[i] = slices.DeleteFunc(seriesrig.Images(w.t, region, nightlyName), func(image lab.Object) bool { return image["os_hidden"] == true })
	}
	if n.ended {
		require.Empty(w.t, slices.Concat(listed[:]...))
		return
	}
	require.Len(w.t, listed[0], 1)
	require.Len(w.t, listed[1], 1)
	original, current := listed[0][0], buildOf[listed[0][0].String("os_hash_value")]
	require.Subset(w.t, listed[1][0], lab.Object{"name": nightlyName, "id": original["id"], "os_hash_value": original["os_hash_value"]})
	require.Subset(w.t, original, lab.Object{"name": nightlyName, "openstackx_boot_test": "passed", "provided_until": "2999-01-01"})
	require.NotContains(w.t, n.rejected, current)
	switch {
	case n.pinned != 0:
		require.Equal(w.t, n.pinned, current)
	case n.rejected[n.upstream] == "":
		require.Equal(w.t, n.upstream, current)
	}
	n.published = append(n.published, current)
}
