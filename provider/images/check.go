package images

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/openstackx/pulumi-openstackx/provider/images/series"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component/input"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component/problem"
	"github.com/openstackx/pulumi-openstackx/provider/internal/fetch"
	"github.com/openstackx/pulumi-openstackx/provider/internal/fetch/transfer"
	"github.com/openstackx/pulumi-openstackx/provider/internal/openstack/glance"
)

// Glance's default limits, less room for what rotation adds: a date on the name, and its own properties.
const (
	longestName    = 200
	mostTags       = 127
	mostProperties = 110
	mostProjects   = 128
	largestMinimum = 1<<31 - 1
)

var stackPattern = regexp.MustCompile(`^[^/\s]+/[^/\s]+$`)

// checkSettings checks the inputs that hold for all images.
func checkSettings(args *Args, problems *problem.List) {
	if len(args.Images) == 0 && len(args.OsismFiles) == 0 && args.Standard == "" && problems.Len() == 0 {
		problems.Addf("images", "the catalog is empty; give standard, images or osismFiles. To remove every image, remove the component")
	}
	if args.AllowInUse.Set && !args.Orc.Set {
		problems.Addf("allowInUse", "has no effect without orc; remove it")
	}
	if args.Orc.Set && args.Backend != "" {
		problems.Addf("backend", "cannot be combined with orc, which is a back end of its own; remove one")
	}
	if args.CopyFrom != nil {
		args.CopyFrom.check(args, problems)
	}
	atLeast(1, args.Parallelism, problems)
	atLeast(1, args.Connections, problems)
	atLeast(1, args.MaxAgeDays, problems)
	if len(args.Stores.V) > 1 && args.Transfer.Or(streamTransfer).V == streamTransfer {
		problems.Addf(args.Stores.Path, "a streamed upload goes to only one store; set transfer to import, or name one store")
	}
	if len(args.AdoptFrom.V) > 0 && !args.Adopt.V && !args.Adopt.Unknown {
		problems.Addf(args.AdoptFrom.Path, "has no effect without adopt; set adopt to true")
	}
	for _, stack := range args.AdoptFrom.V {
		if !stackPattern.MatchString(stack) {
			problems.Addf(args.AdoptFrom.Path, "%q is not a stack name of the form project/stack", input.Derive(stack, args.AdoptFrom))
		}
	}
}

func atLeast(least int, v input.Value[int], problems *problem.List) {
	if v.Known() && v.V < least {
		problems.Addf(v.Path, "must be at least %d, not %d", least, v)
	}
}

// distinct reports names that are declared twice. A disabled definition gives way to any other, so
// that an image of an upstream file can be declared anew.
func distinct(entries []entry, problems *problem.List) []entry {
	var kept []entry
	index := map[string]int{}
	for _, e := range entries {
		i, taken := index[e.Name]
		switch {
		case !taken:
			index[e.Name] = len(kept)
			kept = append(kept, e)
		case e.Frozen, e.Name == "":
		case kept[i].Frozen:
			kept[i] = e
		default:
			problems.Addf(e.place, "the name %q is already declared at %s; "+
				"rename one, merge their versions, or leave the definition out with exclude", e.Name, kept[i].place)
		}
	}
	return kept
}

func (e entry) check(problems *problem.List) {
	switch {
	case e.Name == "":
		problems.Addf(e.place+".name", "is empty; give the name that the image is to have in Glance")
	case e.Name != strings.TrimSpace(e.Name) || strings.ContainsFunc(e.Name, func(r rune) bool { return !unicode.IsPrint(r) }):
		problems.Addf(e.place, "the name %+q has an invisible character or a space at one end; retype it", e.Name)
	case utf8.RuneCountInString(e.Name) > longestName:
		problems.Addf(e.place, "the name is longer than %d characters; shorten it", longestName)
	}
	if e.Frozen {
		return
	}
	checkCharacters(at(e.place, e.Name), "the name", problems)
	for _, minimum := range []input.Value[int]{e.MinDisk, e.MinRAM} {
		atLeast(0, minimum, problems)
		if minimum.V > largestMinimum {
			problems.Addf(minimum.Path, "%d is too large; minDisk is in GiB, and minRam in MiB", minimum)
		}
	}
	atLeast(1, e.KeepVersions, problems)
	if e.MaxAgeDays.Path != "maxAgeDays" {
		atLeast(0, e.MaxAgeDays, problems)
	}
	if format := e.DiskFormat; e.ConvertTo.V == toRaw && slices.Contains([]ImageDiskFormat{"vmdk", "vhd", "vhdx", "vdi"}, format.V) {
		problems.Addf(format.Path, "only qcow2 can be converted to raw, not %s; give %q an entry in images with convertTo: none", format, e.Name)
	}
	e.checkChoice(problems)
	e.checkTags(problems)
	e.checkRecordedSize(problems)
	if len(e.Projects.V) > mostProjects {
		problems.Addf(e.Projects.Path, "%d projects are more than the %d that an image can be shared with; make it a community image",
			len(e.Projects.V), mostProjects)
	}
	for _, project := range input.Items(e.Projects) {
		if project.Known() && strings.TrimSpace(project.V) == "" {
			problems.Addf(project.Path, "is empty; give a project's name or ID")
		}
	}
	labels, ids := map[string]bool{}, map[string]bool{}
	for _, v := range e.Versions {
		if v.Label.Known() && labels[v.Label.V] {
			problems.Addf(v.Label.Path, "the version %q is listed twice; remove one", v.Label)
		}
		if v.ID != "" && ids[v.ID] {
			problems.Addf(v.Place, "the ID %s is also another version's; give each build an ID of its own", v.ID)
		}
		labels[v.Label.V], ids[v.ID] = true, true
		if !v.Label.Set && len(e.Versions) > 1 {
			problems.Addf(v.Label.Path, "is empty; each of several versions needs a label")
		}
		checkCharacters(v.Label, "the label", problems)
		checkLength(v.Label, "the label", problems)
		checkLength(input.Derive(v.plain().ImageSource(nil), v.location()), "the URL", problems)
		visibility := e.visibilityOf(v)
		if len(e.Projects.V) > 0 && visibility.Known() && visibility.V != shared {
			problems.Addf(e.Projects.Path, "only a shared image has projects, but the visibility is %s; remove one of the two",
				visibility)
		}
		if visibility.Known() && visibility.V != private {
			e.checkSecrets(v, problems)
		}
		checkProperties(e.propertiesOf(v), problems)
		v.checkSource(problems)
	}
}

// checkChoice checks pinVersion and rejectVersions as far as that needs no look at the builds.
func (e entry) checkChoice(problems *problem.List) {
	rejected := input.Items(e.RejectVersions)
	for _, reference := range append(rejected, e.PinVersion) {
		name, digits, named := strings.Cut(reference.V, ":")
		_, isDigest := transfer.ParseAlgorithm(name)
		switch {
		case !reference.Known():
		case reference.V == "" || strings.EqualFold(reference.V, series.Latest):
			problems.Addf(reference.Path, "%q names no one build; give its label or its digest, as the output history shows them", reference)
		case named && isDigest && !digestStart.MatchString(digits):
			problems.Addf(reference.Path, "%q is not a digest; write sha256:<hex> or sha512:<hex>, with at least 12 digits", reference)
		}
	}
	if e.PinVersion.Known() && slices.Contains(e.RejectVersions.V, e.PinVersion.V) {
		problems.Addf(e.PinVersion.Path, "%q is also in rejectVersions; remove it from one of the two", e.PinVersion)
	}
}

var digestStart = regexp.MustCompile(`^[0-9a-fA-F]{12,128}$`)

// checkSecrets is for a version that other projects can see.
func (e entry) checkSecrets(v version, problems *problem.List) {
	for _, text := range []input.Meta{e.Properties.Meta, e.Tags.Meta, e.ManagedTag.Meta, v.Label.Meta, v.BuildDate.Meta, e.EndOfLife.Meta, e.RejectVersions.Meta} {
		if text.Secret {
			problems.Addf(text.Path, "has a secret, which Glance would show to every project that can see the image; "+
				"remove the secret, give a plain value, or make the image private")
		}
	}
}

func (e entry) checkTags(problems *problem.List) {
	tags := e.allTags()
	if len(tags.V) > mostTags {
		problems.Addf(tags.Path, "%d tags are more than the %d that fit on an image", len(tags.V), mostTags)
	}
	for _, tag := range tags.V {
		if strings.TrimSpace(tag) == "" || utf8.RuneCountInString(tag) > glance.LongestName {
			problems.Addf(tags.Path, "the tag %.40q must have 1 to %d characters", input.Derive(tag, tags), glance.LongestName)
		}
		checkCharacters(input.Derive(tag, tags), "a tag", problems)
	}
}

// checkCharacters refuses those outside the Basic Multilingual Plane, for which Glance returns 400.
func checkCharacters(text input.Value[string], what string, problems *problem.List) {
	if strings.ContainsFunc(text.V, func(r rune) bool { return r > 0xFFFF }) {
		problems.Addf(text.Path, "%s has a character that Glance cannot store, such as an emoji; remove it", what)
	}
}

// checkLength is for a text that becomes the value of a property.
func checkLength(text input.Value[string], what string, problems *problem.List) {
	if len(text.V) > glance.LongestValue {
		problems.Addf(text.Path, "%s has more than the %d bytes that Glance can store; shorten it", what, glance.LongestValue)
	}
}

// checkRecordedSize is for the one property in which a series lists the tags and properties that it has set.
func (e entry) checkRecordedSize(problems *problem.List) {
	const roomForOwnKeys = 300
	for _, v := range e.Versions {
		names, _ := json.Marshal(slices.AppendSeq(e.allTags().V, maps.Keys(e.propertiesOf(v).V))) // strings always encode
		if len(names) > glance.LongestValue-roomForOwnKeys {
			problems.Addf(e.place, "the tags and the names of the properties together have more than %d bytes; shorten them",
				glance.LongestValue-roomForOwnKeys)
		}
	}
}

// inputForField names the input that sets one of Glance's own fields.
var inputForField = map[string]string{
	"name": "name", "visibility": "visibility", "protected": "protected", "tags": "tags", "disk_format": "diskFormat",
	"min_disk": "minDisk", "min_ram": "minRam", "checksum": "checksum", "stores": "stores",
}

func checkProperties(properties input.Value[map[string]string], problems *problem.List) {
	if len(properties.V) > mostProperties {
		problems.Addf(properties.Path, "%d properties are more than the %d that fit on an image", len(properties.V), mostProperties)
	}
	// MySQL compares names without regard to case, and an image cannot have two that it takes for equal.
	seen := map[string]bool{}
	for _, name := range slices.Sorted(maps.Keys(properties.V)) {
		key, folded := input.Derive(name, properties), strings.ToLower(name)
		switch setBy := inputForField[name]; {
		case setBy != "":
			problems.Addf(key.Path, "%q is not a property but a field of the image; set it with %s", key, setBy)
		case glance.Reserved(name), strings.HasPrefix(folded, series.RecordPrefix):
			problems.Addf(key.Path, "the property %q is reserved; remove it", key)
		case name == "" || utf8.RuneCountInString(name) > glance.LongestName:
			problems.Addf(key.Path, "the property name %.40q must have 1 to %d characters", key, glance.LongestName)
		case name != strings.TrimSpace(name):
			problems.Addf(key.Path, "the property name %q begins or ends with a space; remove the space", key)
		case strings.ContainsFunc(name, unicode.IsControl):
			problems.Addf(key.Path, "the property name %q has a control character; remove it", key)
		case seen[folded] || folded != name && slices.Contains(series.DerivedProperties, folded):
			problems.Addf(key.Path, "the property %q differs from another only in letter case, which Glance's database ignores; "+
				"rename or remove one", key)
		}
		seen[folded] = true
		checkLength(input.Derive(properties.V[name], properties), fmt.Sprintf("the property %q", key), problems)
		checkCharacters(input.Derive(name+properties.V[name], properties), fmt.Sprintf("the property %q", key), problems)
	}
}

func (v version) checkSource(problems *problem.List) {
	for _, address := range []input.Value[string]{v.URL, v.ChecksumsURL, v.SignatureURL} {
		if !hasScheme(address.V) {
			continue
		}
		parsed, err := url.Parse(address.V)
		if !fetch.IsURL(address.V) {
			problems.Addf(address.Path, "only http and https URLs can be read; use another address, or map this one in mirrors")
		} else if err != nil || parsed.Hostname() == "" {
			problems.Addf(address.Path, "is not a valid URL; check the host, and percent-encode special characters")
		}
	}
	_, err := transfer.ParseDigest(v.Checksum.V)
	if v.Checksum.Known() && err != nil {
		if v.Checksum.Secret {
			problems.Addf(v.Checksum.Path, "is not a valid digest; write sha256:<hex> or sha512:<hex>")
		} else {
			problems.Add(v.Checksum.Path, err)
		}
	}
	switch {
	case v.Label.V == series.Latest && !v.ChecksumsURL.Set:
		problems.Addf(v.Place, "the version latest needs the URL of a checksums file, which tells when there is a new build")
	case v.Checksum.Set && v.ChecksumsURL.Set:
		problems.Addf(v.Place, "has both checksum and checksumsUrl; keep checksum to pin a build, or checksumsUrl to follow upstream")
	case v.Label.V == series.Latest && v.ID != "":
		problems.Addf(v.Place, "each build of latest is a new image and cannot have a fixed ID; remove the id, or name a version")
	}
}
