package orcspec

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/openstackx/pulumi-openstackx/provider/internal/component/problem"
	"github.com/openstackx/pulumi-openstackx/provider/internal/fetch"
)

// An Image is one file at a URL, and what Glance should say about it.
type Image struct {
	Name, URL, DiskFormat string
	// Compression is empty for a file that Glance takes as it is.
	Compression string
	// The hash is of the bytes as downloaded, and optional.
	HashAlgorithm, HashValue string
	Visibility               string
	Protected                bool
	// MinDisk is in GiB and MinRAM in MiB.
	MinDisk, MinRAM int
	Tags            []string
	// Properties are those that the user asked for. Derived ones are set where ORC has a field for them.
	Properties, Derived map[string]string
}

const maxTags = 64

var (
	diskFormats    = strings.Fields("ami ari aki vhd vhdx vmdk raw qcow2 vdi ploop iso")
	hashAlgorithms = strings.Fields("md5 sha1 sha256 sha512")
	compressions   = map[string]string{"xz": "xz", "gzip": "gz", "bzip2": "bz2"}
)

// Resource reports at place where ORC is stricter than Glance, and returns the derived properties that it left out.
func (i Image) Resource(place string, problems *problem.List) (resource Resource, dropped map[string]string) {
	oneOf := func(what, value string, allowed []string) string {
		if !slices.Contains(allowed, value) {
			problems.Addf(place, "ORC does not support the %s %q; it accepts %s", what, value, problem.Choice(allowed))
		}
		return value
	}
	CheckName(place, i.Name, problems)
	checkLength(place, "a URL", i.URL, 2048, problems)
	if !fetch.IsURL(i.URL) {
		Unsupported(place, "a source other than an HTTP or HTTPS URL", problems)
	} else if parsed, err := url.Parse(i.URL); err == nil && parsed.User != nil {
		problems.Addf(place, "an ORC object would show the URL's password to everyone who can read it; "+
			"use a URL without one, or a catalog without `orc`")
	}

	download := Resource{"url": i.URL}
	if i.Compression != "" {
		download["decompress"] = compressions[oneOf("compression", i.Compression, slices.Collect(maps.Keys(compressions)))]
	}
	if i.HashValue != "" {
		download["hash"] = Resource{"algorithm": oneOf("hash", i.HashAlgorithm, hashAlgorithms), "value": strings.ToLower(i.HashValue)}
	}
	resource = Resource{
		"name": i.Name, "protected": i.Protected,
		"visibility": cmp.Or(i.Visibility, "private"),
		"content": Resource{
			"diskFormat":      oneOf("disk format", i.DiskFormat, diskFormats),
			"containerFormat": "bare",
			"download":        download,
		},
	}
	if tags := i.tags(place, problems); len(tags) > 0 {
		resource["tags"] = tags
	}
	properties, dropped := i.properties(place, problems)
	if len(properties) > 0 {
		resource["properties"] = properties
	}
	return resource, dropped
}

func (i Image) tags(place string, problems *problem.List) (tags []any) {
	for _, tag := range slices.Compact(slices.Sorted(slices.Values(i.Tags))) {
		tags = append(tags, tag)
	}
	if len(tags) > maxTags {
		problems.Addf(place, "ORC accepts at most %d tags, not %d", maxTags, len(tags))
	}
	return tags
}

func (i Image) properties(place string, problems *problem.List) (properties Resource, dropped map[string]string) {
	properties, dropped = Resource{}, map[string]string{}
	for field, minimum := range map[string]int{"minDiskGB": i.MinDisk, "minMemoryMB": i.MinRAM} {
		if minimum > 0 { // ORC refuses a 0
			properties[field] = minimum
		}
	}
	for _, key := range slices.Sorted(maps.Keys(i.Derived)) {
		if _, asked := i.Properties[key]; !asked && !setProperty(properties, key, i.Derived[key]) {
			dropped[key] = i.Derived[key]
		}
	}
	for _, key := range slices.Sorted(maps.Keys(i.Properties)) {
		if setProperty(properties, key, i.Properties[key]) {
			continue
		}
		if field, known := propertyFields[key]; known {
			problems.Addf(place, "ORC does not support this value of the property %s; it accepts %s", key, field.accepts)
		} else {
			Unsupported(place, fmt.Sprintf("the property %q", key), problems)
		}
	}
	return properties, dropped
}
