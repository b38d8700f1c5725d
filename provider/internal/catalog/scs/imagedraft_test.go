package scs

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestTheDrafts(t *testing.T) {
	const debian, capi = "image_source=https://cloud.debian.org/images/cloud/", "ubuntu-capi-image-v1.34.1"
	cloud := map[string][]string{
		"A": {"os_version=26.04", "image_source=https://cloud-images.ubuntu.com/releases/resolute/release/a.img"},
		"B": {"os_version=24.04"},
		"C": {"os_distro=debian", "os_version=13", debian + "trixie/a"},
		"D": {"os_distro=debian", "os_version=12", debian + "bookworm/a"},
		capi: {
			"os_purpose=k8snode", "image_description=https://github.com/osism/k8s-capi-images", "image_source=" + clusterAPISources[0] + "a",
		},
	}
	for _, test := range []struct {
		image   string
		changes []string
		want    []string // the start of each finding
	}{
		{"A", nil, nil},
		{"E", []string{"os_purpose="}, []string{"SCS-0102-v2 error E: must have the properties os_purpose"}},
		{"E", []string{"os_purpose=web"}, []string{`SCS-0102-v2 error E: os_purpose is "web"`}},
		{"E", []string{"os_version=24.04"}, []string{"SCS-0102-v2 error E: is a second generic image"}},
		{"E", []string{"os_version=24.04", "os_purpose=oldgeneric", "image_source=private"}, nil},
		{"E", []string{"os_version=25.10", "image_source=https://cloud-images.ubuntu.com/questing/a"}, nil},
		{"E", []string{"os_version=25.10", "image_source=https://mirror.example/a"}, []string{"SCS-0104-v2 error E: image_source"}},
		{"A", []string{"os_purpose=minimal"}, []string{"SCS-0104-v2 error ubuntu 26.04: this mandatory image is missing"}},
		{"B", []string{"os_purpose=minimal"}, []string{"SCS-0104-v2 warning ubuntu 24.04: this recommended image is missing"}},
		{"C", []string{debian + "bookworm/a"}, []string{"SCS-0104-v2 error C: image_source"}},
		{"D", []string{"os_distro=devuan"}, []string{"SCS-0104-v2 warning debian 12: "}},
		{capi, []string{"os_purpose=custom", "image_description=CAPI", "image_source=private"}, []string{
			"SCS-0104-v2 error " + capi + ": image_source", "SCS-0104-v2 error " + capi + ": os_purpose",
			"SCS-0104-v2 error " + capi + ": image_description",
		}},
	} {
		images := []Image{conformingImage(test.image, append(cloud[test.image], test.changes...)...)}
		for name, properties := range cloud {
			if name != test.image {
				images = append(images, conformingImage(name, properties...))
			}
		}
		findings := CheckImagesAgainstDrafts(images, imageCheckDay)
		if assert.Len(t, findings, len(test.want), test) {
			for i, f := range findings {
				assert.Contains(t, fmt.Sprintf("%s %s %s: %s", f.Standard, f.Severity, f.Subject, f.Message), test.want[i])
			}
		}
	}
}

func TestAnUbuntuLTSIsDueAfterThe30thOfApril(t *testing.T) {
	for day, want := range map[string]int{"2026-04-30": 24, "2026-05-01": 26, "2027-01-01": 26, "2027-12-31": 26, "2028-05-01": 28} {
		now, _ := time.Parse(time.DateOnly, day)
		assert.Equal(t, want, latestUbuntuLTS(now), day)
	}
}
