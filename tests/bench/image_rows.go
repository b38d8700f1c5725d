package main

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/openstackx/pulumi-openstackx/tests/support/faultproxy"
	"github.com/openstackx/pulumi-openstackx/tests/support/lab"
)

const (
	mirrorRate = 20 * mib
	apiLatency = 50 * time.Millisecond
)

func manyImages(t testing.TB, results *table) {
	size := scaledSize(100 * mib)
	_, images := serve(t, max(2, scaledCount(12)), size, mirrorRate)
	got := compare(t, 3,
		ourCatalog(images),
		curlPipes(images),
		once(filling(imageManager, images, func(t testing.TB, project *lab.Cloud) sample {
			return measure(t, manageImages(t, project, definitions(t, images)))
		})),
		once(filling(handWritten, images, func(t testing.TB, project *lab.Cloud) sample {
			return pulumi(t, stockImages(images)(t, project), "up")
		})),
	)
	work := fmt.Sprintf("%d images of %d MiB, 20 MiB/s a connection", len(images), size/mib)
	results.faster(work, got, imageManager, 10)
	results.close(work, got, curl, 1.1)
	results.faster(work, got, handWritten, 0)
}

func oneSlowImage(t testing.TB, results *table) {
	size := scaledSize(1024 * mib)
	_, images := serve(t, 1, size, mirrorRate)
	results.faster(fmt.Sprintf("One image of %d MiB, 20 MiB/s a connection", size/mib), compare(t, 1, ourCatalog(images), curlPipes(images)), curl, 3)
}

func oneLargeImage(t testing.TB, results *table) {
	size := scaledSize(2048 * mib)
	_, images := serve(t, 1, size, 0)
	results.close(fmt.Sprintf("One image of %d MiB, no rate limit", size/mib), compare(t, 1, ourCatalogLessIdle(images), curlPipes(images)), curl, 1.5)
}

func compressedImage(program string, goal float64) func(testing.TB, *table) {
	return func(t testing.TB, results *table) {
		size := scaledSize(1024 * mib)
		packed, ratio := serveCompressed(t, program, size)
		images := []image{packed}
		results.close(fmt.Sprintf("One image of %d MiB as %s, %.1f:1", size/mib, program, ratio),
			compare(t, 1, ourCatalogLessIdle(images), curlPipes(images)), curl, goal)
	}
}

// unchangedImages gives both the same file and the same images, which the manager takes for its own.
func unchangedImages(t testing.TB, results *table) {
	mirror, images := serve(t, scaledCount(100), 64<<10, 0)
	project, file := lab.NewProject(t), definitions(t, images)
	proxy := faultproxy.New(t, project)
	stack := inYAML("ImageCatalog", lab.Object{"osismFiles": []string{file}, "managedTag": managedTag})(t, proxy.Cloud)
	pulumi(t, stack, "up")
	proxy.SetLatency(apiLatency)
	defer proxy.SetLatency(0)

	unchanged := func(name string, run func(testing.TB) sample) contender {
		return contender{name: name, run: func(t testing.TB) sample {
			mirror.Reset()
			proxy.Reset()
			result := run(t)
			ours := faultproxy.SignIn
			ours.Ours = true
			result.calls, result.signIns = len(proxy.Requests(faultproxy.Match{})), len(proxy.Requests(ours))
			require.Zero(t, mirror.Sent(""), "image bytes moved")
			requireImages(t, project, images)
			return result
		}}
	}
	got := compare(t, 3,
		unchanged(us, func(t testing.TB) sample { return pulumi(t, stack, "up", "--refresh", "--expect-no-changes") }),
		once(unchanged(imageManager, func(t testing.TB) sample { return measure(t, manageImages(t, proxy.Cloud, file)) })),
	)
	work := fmt.Sprintf("%d unchanged images, 50 ms latency, `up --refresh`", len(images))
	results.faster(work, got, imageManager, 3)
	last := got[us][len(got[us])-1]
	results.measures.add(work, fmt.Sprintf("No image byte moved; %d API calls; %d sign-ins by our %d processes", last.calls, last.signIns, last.providers),
		judged("One sign-in a process", last.signIns <= last.providers))
}

func manySmallImages(t testing.TB, results *table) {
	_, all := serve(t, max(10, scaledCount(300)), 64<<10, 0)
	tenth := all[:len(all)/10]
	counted := func(name string, images []image, p program) contender {
		return filling(name, images, func(t testing.TB, project *lab.Cloud) sample { return upCountingCalls(t, project, p) })
	}
	got := compare(t, 1,
		counted(us, all, inPython("ImageCatalog", catalogOf(all))),
		counted(usAtATenth, tenth, inPython("ImageCatalog", catalogOf(tenth))),
		counted(handWritten, all, stockImages(all)),
	)
	reportScaling(results, "images of 64 KiB", len(all), got)
}

func providerMemory(t testing.TB, results *table) {
	for _, c := range []struct {
		count      int
		size, rate int64
		limitMB    float64
	}{
		// This rate has read-ahead at work, which is the most that one transfer holds.
		{1, 5120 * mib, 2 * mirrorRate, 150},
		{12, 256 * mib, mirrorRate, 400},
	} {
		size := scaledSize(c.size)
		_, images := serve(t, c.count, size, c.rate)
		got := compare(t, 1, ourCatalog(images))[us]
		together, file := got.most(func(s sample) float64 { return s.providersMB }), got.most(func(s sample) float64 { return s.fileMB })
		results.measures.add(fmt.Sprintf("Memory for %d × %d MiB", c.count, size/mib),
			fmt.Sprintf("%.0f MB in all our processes, %.0f MB in the one that streams; largest open file %.0f MB", together, got.providerMB(), file),
			judged(fmt.Sprintf("%.0f MB, no temporary file", c.limitMB), together < c.limitMB && file < 1))
	}
}
