package osism

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/openstackx/pulumi-openstackx/provider/internal/component/problem"
	"github.com/openstackx/pulumi-openstackx/provider/internal/fetch/yamlfile"
)

// ManagedTag is how the image manager recognises its images, unless it is given --tag.
const ManagedTag = "managed_by_osism"

// Image is one entry of an image definition file.
type Image struct {
	Place       string // file:line
	Name        string
	Enabled     bool
	Multi       bool // versions rotate under Name; otherwise each has a permanent name
	Separator   string
	Keep        bool // expired images are never deleted
	Format      string
	Login       string
	MinDisk     int
	MinRAM      int
	Deactivated bool
	Visibility  string
	Tags        []string
	Meta        map[string]string
	Versions    []ImageVersion // in the file's order
	// LatestURL and LatestChecksumsURL are where the publisher has its current build. The manager does not use them.
	LatestURL, LatestChecksumsURL string
	// Mistakes and Warnings matter only if the definition is used. One with no name reports its mistakes at once.
	Mistakes error
	Warnings []problem.Problem
	// Identified says that no mistake touches whether the definition is enabled, or its names in Glance.
	Identified bool
}

// ImageVersion is one entry of an image's versions.
type ImageVersion struct {
	Place        string
	Version      string
	URL          string // the origin
	MirrorURL    string // downloaded instead of URL
	Checksum     string
	ChecksumsURL string // from checksums_url or checksum_url
	BuildDate    string // YYYY-MM-DD
	Visibility   string
	OSVersion    string
	Hidden       bool
	ID           string
	Meta         map[string]string
}

var (
	imageKeys = []string{
		"name", "enable", "format", "login", "min_disk", "min_ram", "status", "visibility", "multi", "tags", "meta",
		"versions", "separator", "keep", "password", "shortname", "latest_url", "latest_checksum_url",
	}
	imageVersionKeys = []string{
		"version", "url", "mirror_url", "build_date", "checksum", "checksums_url", "checksum_url", "visibility",
		"os_version", "hidden", "id", "meta", "source", "image_description",
	}
	imageFormats      = []string{"aki", "ari", "ami", "raw", "iso", "vhd", "vhdx", "vdi", "qcow2", "vmdk"}
	imageVisibilities = []string{"public", "private", "community", "shared"}

	imageIDPattern = regexp.MustCompile(`^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$`)
)

// Images reads the definitions in image files, the disabled ones included. The warnings are about the files as a whole.
func Images(files []File, problems *problem.List) (images []Image, warnings []problem.Problem) {
	for _, file := range files {
		before := len(images)
		for _, document := range file.Documents {
			warnings = append(warnings, document.IgnoredKeys("images")...)
			for _, node := range document.Get("images").Items() {
				var image Image
				mistakes := node.Try(func() { image = readImage(node, file.Remote) })
				image.Mistakes, image.Identified = mistakes, node.Try(func() { readIdentity(node) }) == nil
				if image.Name == "" {
					problems.Add("", mistakes)
				}
				images = append(images, image)
			}
		}
		if len(images) == before {
			file.Documents[0].Errorf(`the file defines no image under "images"; restore its content, or remove it from osismFiles`)
		}
	}
	return images, warnings
}

// readIdentity reads the keys that a disabled definition needs. With a mistake in one, its images would leave the catalog.
func readIdentity(node *yamlfile.Node) {
	node.Get("enable").Bool()
	versions := node.Require("versions").Items()
	if len(versions) == 0 {
		node.Errorf("lists no version")
	}
	if !node.Require("multi").Bool() {
		node.IgnoredKeys(imageKeys...) // separator may be misspelt
		node.Get("separator").Text()
		for _, version := range versions {
			requiredText(version, "version")
		}
	}
}

func readImage(node *yamlfile.Node, remote bool) Image {
	image := Image{
		Warnings:    node.IgnoredKeys(imageKeys...),
		Place:       node.Place(),
		Name:        requiredText(node, "name"),
		Enabled:     node.Get("enable") == nil || node.Get("enable").Bool(),
		Multi:       node.Require("multi").Bool(),
		Separator:   " ",
		Keep:        node.Get("keep").Bool(),
		Format:      node.Get("format").OneOf(imageFormats...),
		Login:       node.Get("login").Text(),
		MinDisk:     notNegative(node.Get("min_disk")),
		MinRAM:      notNegative(node.Get("min_ram")),
		Deactivated: node.Get("status").OneOf("active", "deactivated") == "deactivated",
		Visibility:  node.Require("visibility").OneOf(imageVisibilities...),
		Meta:        readMeta(node.Get("meta")),
	}
	image.LatestURL = strings.TrimSpace(node.Get("latest_url").Text())
	image.LatestChecksumsURL = strings.TrimSpace(node.Get("latest_checksum_url").Text())
	if separator := node.Get("separator"); separator != nil {
		image.Separator = separator.Text()
	}
	for _, tag := range node.Get("tags").Items() {
		image.Tags = append(image.Tags, tag.Text())
	}
	for _, version := range node.Require("versions").Items() {
		image.Warnings = append(image.Warnings, version.IgnoredKeys(imageVersionKeys...)...)
		image.Versions = append(image.Versions, readImageVersion(version, remote))
	}
	if versions := node.Get("versions"); versions != nil && len(image.Versions) == 0 {
		versions.Errorf(`lists no version; add one, and set "enable: false" to leave the image as it is`)
	}
	return image
}

func readImageVersion(node *yamlfile.Node, remote bool) ImageVersion {
	version := ImageVersion{
		Place:        node.Place(),
		Version:      requiredText(node, "version"),
		URL:          readAddress(node.Require("url"), remote),
		MirrorURL:    readAddress(node.Get("mirror_url"), remote),
		Checksum:     strings.TrimSpace(node.Get("checksum").Text()),
		ChecksumsURL: readAddress(node.Get("checksums_url"), remote),
		BuildDate:    readDay(node.Get("build_date")),
		Visibility:   node.Get("visibility").OneOf(imageVisibilities...),
		OSVersion:    node.Get("os_version").Text(),
		Hidden:       node.Get("hidden").Bool(),
		ID:           strings.ToLower(node.Get("id").Text()),
		Meta:         readMeta(node.Get("meta")),
	}
	if single := node.Get("checksum_url"); single != nil {
		if node.Get("checksums_url") != nil {
			single.Errorf("give either checksum_url or checksums_url, not both")
		}
		version.ChecksumsURL = readAddress(single, remote)
	}
	if version.ID != "" && !imageIDPattern.MatchString(version.ID) {
		node.Get("id").Errorf("%q is not a UUID", version.ID)
	}
	return version
}

func requiredText(parent *yamlfile.Node, key string) string {
	node := parent.Require(key)
	text := strings.TrimSpace(node.Text())
	if node != nil && text == "" {
		node.Errorf("must not be empty")
	}
	return text
}

func notNegative(node *yamlfile.Node) int {
	value := node.Int()
	if value < 0 {
		node.Errorf("%d is negative", value)
	}
	return value
}

// readAddress never quotes the value, which may hold credentials.
func readAddress(node *yamlfile.Node, remote bool) string {
	address := strings.TrimSpace(node.Text())
	scheme, rest, _ := strings.Cut(address, ":")
	scheme = strings.ToLower(scheme)
	switch {
	case node == nil:
	case slices.Contains([]string{"http", "https", "ftp", "ftps"}, scheme) && strings.HasPrefix(rest, "//"):
		return scheme + ":" + rest
	case scheme != "file" || rest == "":
		node.Errorf("is not a URL; start it with https://, or with file: for a local file")
	case remote:
		node.Errorf("a definition fetched from a URL may not refer to a local file; to allow that, save the definition in your project")
	default:
		return scheme + ":" + rest
	}
	return ""
}

// dayPattern matches the start of a YAML date or timestamp.
var dayPattern = regexp.MustCompile(`^(\d{4}-\d\d?-\d\d?|\d{8})(?:$|[Tt\s]+\d\d?:\d\d)`)

// readDay gives the day of a date or timestamp as written, which is what the manager stores.
func readDay(node *yamlfile.Node) string {
	if node == nil {
		return ""
	}
	if match := dayPattern.FindStringSubmatch(strings.TrimSpace(node.Text())); match != nil {
		for _, layout := range []string{"2006-1-2", "20060102"} {
			if day, err := time.Parse(layout, match[1]); err == nil {
				return day.Format(time.DateOnly)
			}
		}
	}
	node.Errorf("%q is not a date; write YYYY-MM-DD", node.Text())
	return ""
}
