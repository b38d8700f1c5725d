package main

import (
	"fmt"
	"slices"
	"testing"

	"github.com/openstackx/pulumi-openstackx/tests/support/cli"
	"github.com/openstackx/pulumi-openstackx/tests/support/imagesource"
	"github.com/openstackx/pulumi-openstackx/tests/support/lab"
)

const oneRegion = "One region"

func twoRegions(t testing.TB, results *table) {
	size := scaledSize(100 * mib)
	mirror, images := serve(t, max(2, scaledCount(12)), size, mirrorRate)
	var names []lab.Object
	for _, image := range images {
		names = append(names, lab.Object{"name": image.name})
	}
	program := "resources: " + toJSON(t, lab.Object{
		"one": lab.Object{"type": "openstackx:index:ImageCatalog", "properties": catalogOf(images)},
		"two": lab.Object{
			"type":       "openstackx:index:ImageCatalog",
			"properties": lab.Object{"region": "RegionTwo", "copyFrom": lab.Object{"region": "RegionOne", "keepIds": true}, "images": names},
			"options":    lab.Object{"dependsOn": []string{"${one}"}},
		},
	})
	inOne := ourCatalog(images)
	inOne.name = oneRegion

	var downloads int
	var sent int64
	got := compare(t, 1, filling(us, images, func(t testing.TB, project *lab.Cloud) sample {
		mirror.Reset()
		result := pulumi(t, cli.YAML(t, project, program), "up")
		second := *project
		second.Image = project.ImageTwo
		requireImages(t, &second, images)
		// Read-ahead fetches the rest of a download in ranges.
		whole := slices.DeleteFunc(mirror.Requests(""), func(r imagesource.Request) bool { return r.Header.Get("Range") != "" })
		downloads, sent = max(downloads, len(whole)), max(sent, mirror.Sent(""))
		return result
	}), inOne)

	work := fmt.Sprintf("%d images of %d MiB into two regions, with `copyFrom`", len(images), size/mib)
	results.close(work, got, oneRegion, 1.5)
	total := int64(len(images)) * size
	results.measures.add(work, fmt.Sprintf("%d downloads from the publisher, %.2f× the images' bytes", downloads, float64(sent)/float64(total)),
		judged("Each image once", downloads == len(images) && sent < total*3/2))
}
