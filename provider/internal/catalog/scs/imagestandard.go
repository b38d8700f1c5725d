package scs

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

const standardImages = "SCS-0104"

// standardImage is a line of the image list of certificate scope v5.1.
type standardImage struct {
	name    string
	pattern *regexp.Regexp // in place of the exact name
	missing Severity       // "" for an optional image
	sources []string       // image_source starts with one of these
}

func (s standardImage) matches(image Image) bool {
	if s.pattern != nil {
		return s.pattern.MatchString(image.Name)
	}
	return s.name == image.Name
}

func ubuntuSources(codename string) []string {
	return []string{"https://cloud-images.ubuntu.com/releases/" + codename + "/", "https://cloud-images.ubuntu.com/" + codename + "/"}
}

func debianSources(codename string) []string {
	return []string{"https://cloud.debian.org/images/cloud/" + codename + "/", "https://cdimage.debian.org/cdimage/cloud/" + codename + "/"}
}

var clusterAPISources = []string{
	"https://nbg1.your-objectstorage.com/osism/openstack-k8s-capi-images/",
	"https://swift.services.a.regiocloud.tech/swift/v1/AUTH_b182637428444b9aa302bb8d5a5a418c/openstack-k8s-capi-images/ubuntu-2404-kube",
	"https://swift.services.a.regiocloud.tech/swift/v1/AUTH_b182637428444b9aa302bb8d5a5a418c/openstack-k8s-capi-images/ubuntu-2204-kube",
}

var clusterAPIImage = standardImage{"ubuntu-capi-image-vX.Y", regexp.MustCompile(`^ubuntu-capi-image-v\d\.\d+`), SeverityWarning, clusterAPISources}

var standardImageList = []standardImage{
	{name: "Ubuntu 24.04", missing: SeverityError, sources: ubuntuSources("noble")},
	{name: "Ubuntu 22.04", sources: ubuntuSources("jammy")},
	{name: "Ubuntu 20.04", sources: ubuntuSources("focal")},
	{name: "Debian 13", sources: debianSources("trixie")},
	{name: "Debian 12", missing: SeverityWarning, sources: debianSources("bookworm")},
	{name: "Debian 11", sources: debianSources("bullseye")},
	clusterAPIImage,
	{"ubuntu-capi-image vX.Y", regexp.MustCompile(`^ubuntu-capi-image v\d\.\d+`), "", clusterAPISources},
}

// StandardImageNames lists the mandatory images, and the recommended ones if asked.
func StandardImageNames(recommended bool) (names []string) {
	for _, standard := range standardImageList {
		if standard.missing == SeverityError || recommended && standard.missing == SeverityWarning {
			names = append(names, standard.name)
		}
	}
	return names
}

// checkStandardSource checks that an image with a standard name comes from its official source.
func checkStandardSource(image Image) []Finding {
	source := image.Properties["image_source"]
	for _, standard := range standardImageList {
		if standard.matches(image) && !startsWithAny(source, standard.sources) {
			return []Finding{{standardImages, image.Name, SeverityError, fmt.Sprintf(
				"image_source is %q, but for an image of this name it must start with %s", source, strings.Join(standard.sources, " or "))}}
		}
	}
	return nil
}

func checkStandardImagesExist(images []Image) []Finding {
	var findings []Finding
	for _, standard := range standardImageList {
		if standard.missing != "" && !slices.ContainsFunc(images, standard.matches) {
			findings = append(findings, missingImage(standardImages, standard.name, standard.missing))
		}
	}
	return findings
}

func missingImage(standard, name string, severity Severity) Finding {
	level := map[Severity]string{SeverityError: "mandatory", SeverityWarning: "recommended"}[severity]
	return Finding{standard, name, severity, "this " + level + " image is missing, or is private or hidden"}
}

func startsWithAny(source string, prefixes []string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(source, prefix) })
}
