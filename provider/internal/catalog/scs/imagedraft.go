package scs

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
)

// The drafts as they stood in August 2026.
const (
	ImageMetadataDraft  = "SCS-0102-v2"
	StandardImagesDraft = "SCS-0104-v2"
)

// CheckImagesAgainstDrafts is [CheckImages] for version 2 of both standards.
func CheckImagesAgainstDrafts(images []Image, now time.Time) []Finding {
	images = offered(images)
	findings := metadataRules{ImageMetadataDraft, SeverityError}.check(images, now, checkDraftSource)
	ubuntu, debian := latestUbuntuLTS(now), latestDebian(now)
	for _, wanted := range []struct {
		distro, version string
		missing         Severity
	}{
		{"ubuntu", fmt.Sprintf("%d.04", ubuntu), SeverityError},
		{"ubuntu", fmt.Sprintf("%d.04", ubuntu-2), SeverityWarning},
		{"debian", fmt.Sprint(debian), SeverityWarning},
		{"debian", fmt.Sprint(debian - 1), SeverityWarning},
	} {
		isWanted := func(i Image) bool {
			return i.generic() && i.Properties["os_distro"] == wanted.distro && i.Properties["os_version"] == wanted.version
		}
		if !slices.ContainsFunc(images, isWanted) {
			finding := missingImage(StandardImagesDraft, wanted.distro+" "+wanted.version, wanted.missing)
			finding.Message += "; it is found by os_distro, os_version and os_purpose generic, whatever its name"
			findings = append(findings, finding)
		}
	}
	if !slices.ContainsFunc(images, clusterAPIImage.matches) {
		findings = append(findings, missingImage(StandardImagesDraft, clusterAPIImage.name, clusterAPIImage.missing))
	}
	return findings
}

func (i Image) generic() bool { return i.Properties["os_purpose"] == "generic" }

// latestUbuntuLTS is the year of the release that a cloud must have: each is due by 30 April of an even year.
func latestUbuntuLTS(now time.Time) int {
	year := now.UTC().Year() - 2000
	if now.UTC().Month() <= time.April {
		year--
	}
	return year &^ 1
}

// latestDebian is the release that a cloud should have, a month after it came out. Debian has no schedule, so each
// new release must be added here.
func latestDebian(now time.Time) int {
	if now.Before(time.Date(2025, time.September, 10, 0, 0, 0, 0, time.UTC)) {
		return 12
	}
	return 13
}

var (
	vendorSources = map[string]func(codename string) []string{"ubuntu": ubuntuSources, "debian": debianSources}
	codenames     = map[string]string{
		"ubuntu 18.04": "bionic", "ubuntu 20.04": "focal", "ubuntu 22.04": "jammy", "ubuntu 24.04": "noble", "ubuntu 26.04": "resolute",
		"debian 10": "buster", "debian 11": "bullseye", "debian 12": "bookworm", "debian 13": "trixie", "debian 14": "forky",
	}
	vendorVersion  = regexp.MustCompile(`^(ubuntu \d\d\.\d\d|debian \d\d?)$`)
	clusterAPIName = regexp.MustCompile(`^ubuntu-capi-image[ -]v\d\.\d+`)
)

func checkDraftSource(image Image) []Finding {
	r := report{standard: StandardImagesDraft, subject: image.Name}
	source, distro := image.Properties["image_source"], image.Properties["os_distro"]
	system := distro + " " + image.Properties["os_version"]
	switch {
	case clusterAPIName.MatchString(image.Name):
		// The draft tolerates the whole of the older container.
		sources := []string{clusterAPISources[0], clusterAPISources[1][:strings.LastIndex(clusterAPISources[1], "/")+1]}
		if !startsWithAny(source, sources) {
			r.addf(SeverityError, "image_source is %q, but for an image of this name it must start with %s", source, sources[0])
		}
		for _, want := range [][2]string{{"os_purpose", "k8snode"}, {"image_description", "https://github.com/osism/k8s-capi-images"}} {
			if value := image.Properties[want[0]]; value != want[1] {
				r.addf(SeverityError, "%s is %q, but for an image of this name it must be %s", want[0], value, want[1])
			}
		}
	case image.generic() && vendorVersion.MatchString(system):
		sources := vendorSources[distro](codenames[system])
		for i := range sources {
			sources[i] = strings.TrimRight(sources[i], "/") + "/" // without a known codename, any will do
		}
		if !startsWithAny(source, sources) {
			r.addf(SeverityError, "image_source is %q, but for a generic image of %s it must start with %s",
				source, system, strings.Join(sources, " or "))
		}
	}
	return r.findings
}
