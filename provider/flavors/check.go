package flavors

import (
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/openstackx/pulumi-openstackx/provider/internal/catalog"
	"github.com/openstackx/pulumi-openstackx/provider/internal/catalog/orc/orcspec"
	"github.com/openstackx/pulumi-openstackx/provider/internal/catalog/scs"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component/input"
)

const (
	// minRAM is what CirrOS, the smallest guest in use, boots with. Less is almost always meant as GiB.
	minRAM = 64
	// The rest are Nova's limits.
	maxText        = 255
	maxDescription = 65535
)

var (
	idPattern      = regexp.MustCompile(`^[a-zA-Z0-9._-]([a-zA-Z0-9. _-]*[a-zA-Z0-9._-])?$`)
	specKeyPattern = regexp.MustCompile(`^[a-zA-Z0-9_:. -]{1,255}$`)
)

// checkEntry reports what Nova would refuse, so that a mistake shows before anything is created.
func (p *plan) checkEntry(e entry) {
	switch {
	case e.Name == "":
		p.problems.Addf(e.at("name"), "the name is empty")
	case utf8.RuneCountInString(e.Name) > maxText:
		p.problems.Addf(e.at("name"), "the name is longer than %d characters", maxText)
	case strings.TrimSpace(e.Name) != e.Name || !printable(e.Name):
		p.problems.Addf(e.at("name"), "the name %q must be printable and have no space at either end", e.Name)
	}
	p.checkStorable(e.at("name"), "the name", input.Of(e.Name))
	p.checkStorable(e.at("description"), "the description", e.Description)
	p.checkSizes(e)

	if e.ID.Known() && !validID(e.ID.V) {
		p.problems.Addf(e.at("id"), "%.100q is not a valid flavor ID; use up to %d letters, digits, '.', '_', '-' and inner spaces",
			e.ID, maxText)
	}
	if !printable(e.Description.V) || len(e.Description.V) > maxDescription {
		p.problems.Addf(e.at("description"), "must be one line of up to %d bytes, without tabs; in YAML, fold a long one with >-",
			maxDescription)
	}
	if len(e.Projects) > 0 && e.IsPublic.Or(true).V {
		p.problems.Addf(e.at("projects"), "a public flavor is open to every project; set isPublic to false, or remove projects")
	}
	for _, project := range e.Projects {
		if !project.Unknown && strings.TrimSpace(project.V) == "" {
			p.problems.Addf(project.Path, "is empty; give a project's name or ID")
		}
	}
	p.checkSpecs(e.at("extraSpecs"), e.ExtraSpecs)
}

// validID also refuses "detail" and IDs of dots alone, which would name another path in the flavor's URL.
func validID(id string) bool {
	return idPattern.MatchString(id) && len(id) <= maxText && strings.Trim(id, ".") != "" && id != "detail"
}

func printable(text string) bool {
	return utf8.ValidString(text) && !strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsGraphic(r) })
}

// checkStorable refuses characters beyond U+FFFF. Nova's schema does so in names and descriptions, and the 3-byte
// UTF-8 of its usual database everywhere.
func (p *plan) checkStorable(place, what string, text input.Value[string]) {
	for _, r := range text.V {
		if r > 0xFFFF {
			p.problems.Addf(place, "%s has the character %#U, and Nova stores no emoji or other character beyond U+FFFF; remove it",
				what, input.Derive(r, text))
			return
		}
	}
}

func (p *plan) checkSizes(e entry) {
	for _, size := range e.sizes() {
		place, value := e.at(size.name), *size.value
		switch {
		case !value.Known():
		case size.name == "ram" && value.V > 0 && value.V < minRAM:
			p.problems.Addf(place, "%d MiB is too small to boot; ram is in MiB, did you mean %d?", value, input.Derive(value.V*1024, value))
		case (size.name == "vcpus" || size.name == "ram") && value.V < 1:
			p.problems.Addf(place, "%s must be at least 1, not %d", size.name, value)
		case value.V < 0 || value.V > math.MaxInt32:
			p.problems.Addf(place, "%s must be from 0 to %d, not %d; ram and swap are in MiB, disks in GiB", size.name, math.MaxInt32, value)
		}
	}
}

// checkMaxRAM catches a value in GiB, the unit of the flavor manager's --limit-memory.
func (p *plan) checkMaxRAM() {
	if limit := p.args.MaxRAM; limit != nil && *limit < 1024 {
		p.problems.Addf("maxRam", "%d MiB is less than any recommended flavor has; maxRam is in MiB, so 32 GiB is 32768", *limit)
	}
}

func (p *plan) checkSpecs(place string, specs extraSpecs) {
	lowerKeys := map[string]string{}
	for _, key := range slices.Sorted(maps.Keys(specs.V)) {
		if other, taken := lowerKeys[strings.ToLower(key)]; taken {
			p.problems.Addf(place, "the keys %.100q and %.100q differ only in letter case, which most clouds ignore; keep one", other, key)
		}
		lowerKeys[strings.ToLower(key)] = key
		p.checkStorable(place, fmt.Sprintf("the value of %.100q", key), specs.V[key])
		if !specKeyPattern.MatchString(key) || strings.TrimSpace(key) != key || strings.Trim(key, ".") == "" {
			p.problems.Addf(place, "%.100q is not a valid extra spec key; use up to %d letters, digits, ':', '.', '_', '-' and inner spaces",
				key, maxText)
		}
		if utf8.RuneCountInString(specs.V[key].V) > maxText {
			p.problems.Addf(place, "the value of %.100q is longer than %d characters", key, maxText)
		}
	}
}

func (p *plan) checkSizesMatchName(e entry, name scs.FlavorName) {
	enoughIfUnknown := func(size input.Value[int]) int {
		if !size.Known() {
			return math.MaxInt32
		}
		return size.V
	}
	for _, shortfall := range name.Shortfalls(enoughIfUnknown(e.VCPUs), enoughIfUnknown(e.RAM), enoughIfUnknown(e.Disk)) {
		if e.shape().Secret {
			shortfall = "the name promises more than the flavor has"
		}
		p.problems.Addf(e.place, "%s: %s; raise the size or change the name", e.Name, shortfall)
	}
}

func (p *plan) checkSpecsMatchName(e entry) {
	name, isSCS, _ := parseIfSCS(e.Name)
	if !isSCS {
		return
	}
	specs := map[string]string{}
	for key, value := range e.ExtraSpecs.V {
		specs[key] = value.V
	}
	for _, weaker := range name.WeakerSpecs(specs) {
		if e.inFile {
			p.warnf(e.place, "%s: %s", e.Name, weaker)
		} else {
			p.problems.Addf(e.place, "%s: %s; change the extra spec or the name", e.Name, weaker)
		}
	}
}

// checkUnique finds what Nova would refuse as a duplicate. Its usual database ignores letter case.
func (p *plan) checkUnique() {
	names, ids := map[string]entry{}, map[string]entry{}
	for _, e := range p.entries {
		name, id := strings.ToLower(e.Name), strings.ToLower(e.ID.V)
		if other, taken := names[name]; taken {
			p.problems.Addf(e.place, "%q differs from %q at %s only in letter case, which most clouds ignore; rename one",
				e.Name, other.Name, other.place)
		}
		if other, taken := ids[id]; taken && e.ID.Known() {
			p.problems.Addf(e.at("id"), "the ID %.100q is already used by %q at %s; choose another", e.ID, other.Name, other.place)
		}
		names[name], ids[id] = e, e
	}
}

// The inputs that the orc back end supports, of the catalog and of an entry. It refuses all others.
var (
	orcInputs = []string{
		"orc", "adopt", "onDelete", "allowInUse", "standard", "scsNames", "flavors",
		"osismFiles", "only", "exclude", "includeRecommended", "maxRam",
	}
	orcEntryInputs = []string{"name", "vcpus", "ram", "disk", "swap", "ephemeral", "description", "isPublic", "id"}
)

// checkForOrc refuses what the user asked for and ORC has no field for.
func (p *plan) checkForOrc() {
	p.fillBlanks(nil)
	for _, name := range catalog.InputsOtherThan(p.args, orcInputs...) {
		orcspec.Unsupported(name, name, p.problems)
	}
	for _, e := range p.entries {
		// The catalog's own extraSpecs have been reported once already.
		own := e.FlavorDefinition
		own.ExtraSpecs.V = maps.Clone(own.ExtraSpecs.V)
		own.ExtraSpecs.Unknown = own.ExtraSpecs.Unknown && !p.args.ExtraSpecs.Unknown
		for key := range p.args.ExtraSpecs.V {
			delete(own.ExtraSpecs.V, key)
		}
		for _, name := range catalog.InputsOtherThan(own, orcEntryInputs...) {
			orcspec.Unsupported(e.at(name), name, p.problems)
		}
		orcspec.CheckName(e.place, e.Name, p.problems)
	}
}
