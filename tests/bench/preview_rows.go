package main

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/openstackx/pulumi-openstackx/tests/support/lab"
)

func previewOfFlavors(t testing.TB, results *table) {
	prefix := lab.Unique("bench")
	flavors := numberedFlavors(prefix, max(10, scaledCount(2000)))
	admin := withoutFlavors(t, prefix)
	unchangedPreview(t, results, admin, "FlavorCatalog", "flavors", flavors)
	require.Len(t, flavorsNamed(t, admin, prefix), len(flavors))
}

func previewOfImages(t testing.TB, results *table) {
	_, images := serve(t, max(10, scaledCount(2000)), 4<<10, 0)
	project := imageProject(t)
	unchangedPreview(t, results, project, "ImageCatalog", "images", entriesOf(images))
	requireImages(t, project, images)
}

// unchangedPreview deploys a tenth of the entries and then all, and times previews of each.
func unchangedPreview(t testing.TB, results *table, cloud *lab.Cloud, component, items string, entries []lab.Object) {
	stack := inPython(component, nil)(t, cloud)
	defer forget(stack)
	// The deployments are not timed, and would write the whole state for each entry.
	deploying := stack.With(t)
	deploying.Env = append(slices.Clip(stack.Env), "PULUMI_SKIP_CHECKPOINTS=true")
	previews := func(count int) (got samples, stateMB float64) {
		stack.WriteFile("data.json", toJSON(t, componentData(component, lab.Object{items: entries[:count]})))
		deploying.Up("--parallel", "32")
		got = compare(t, 1, contender{name: us, run: func(t testing.TB) sample { return pulumi(t, stack, "preview", "--expect-no-changes") }})[us]
		results.processor(fmt.Sprintf("`preview` of %d unchanged %s", count, items), us, got)
		return got, float64(len(stack.State())) / 1e6
	}
	few := len(entries) / 10
	small, smallState := previews(few)
	large, largeState := previews(len(entries))

	work, growth := fmt.Sprintf("`preview` of %d unchanged %s", len(entries), items), float64(len(entries))/float64(few)
	report := func(format string, large, small float64) {
		results.measures.add(work, fmt.Sprintf(format+", %.1f× that of %d", large, large/small, few),
			judged(fmt.Sprintf("%.0f×", growth), large/small <= growth))
	}
	report("%.1f s", large.seconds(), small.seconds())
	report("%.1f MB of state", largeState, smallState)
}
