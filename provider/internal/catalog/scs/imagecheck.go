package scs

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
)

// metadataRules are those of one version of SCS-0102.
type metadataRules struct {
	standard string
	// purpose is the severity of a missing or wrong os_purpose, and of two generic images of one system.
	purpose Severity
}

var metadataV1 = metadataRules{"SCS-0102", SeverityWarning}

// Image is what the checks need to know of an image.
type Image struct {
	Name          string
	Visibility    string
	Hidden        bool
	MinDisk       int // GiB
	MinRAM        int // MiB
	Size          int64
	HashAlgorithm string
	Properties    map[string]string
	// Created is zero for an image that is only planned. Checks of what the upload decides (hash,
	// size, a missing build date) then pass.
	Created time.Time
}

func (i Image) planned() bool { return i.Created.IsZero() }

// CheckImages checks all the images of a cloud against SCS-0102 and SCS-0104.
func CheckImages(images []Image, now time.Time) []Finding {
	return append(CheckSomeImages(images, now), checkStandardImagesExist(offered(images))...)
}

// CheckSomeImages is CheckImages for a part of a cloud's images: it does not report standard images as missing.
func CheckSomeImages(images []Image, now time.Time) []Finding {
	return metadataV1.check(offered(images), now, checkStandardSource)
}

// check also calls checkSource, which is SCS-0104's, so that an image's findings stay together.
func (m metadataRules) check(images []Image, now time.Time, checkSource func(Image) []Finding) []Finding {
	var findings []Finding
	rules := m.propertyRules()
	for _, image := range images {
		checked := imageReport{image, report{standard: m.standard, subject: image.Name}}
		checked.checkProperties(rules)
		checked.checkSizes()
		checked.checkBuildDate(now)
		checked.checkRecency(images, now)
		findings = append(findings, checked.findings...)
		findings = append(findings, checkSource(image)...)
	}
	return append(findings, m.checkUniqueness(images)...)
}

// offered gives the images that the standards cover: those that every user sees, in name order.
func offered(images []Image) []Image {
	images = slices.DeleteFunc(slices.Clone(images), func(i Image) bool {
		return i.Hidden || (i.Visibility != "public" && i.Visibility != "community")
	})
	slices.SortStableFunc(images, func(a, b Image) int { return cmp.Compare(a.Name, b.Name) })
	return images
}

// propertyRule is a line of SCS-0102. Where the standard's own test is more lenient than its
// text, only what fails that test is an error, so that we never fail a cloud that SCS certifies.
type propertyRule struct {
	key           string
	missing, bad  Severity // "" is no finding
	valid         *regexp.Regexp
	validExamples string
}

func oneOf(key string, missing, bad Severity, words ...string) propertyRule {
	return propertyRule{key, missing, bad, regexp.MustCompile("^(" + strings.Join(words, "|") + ")$"), strings.Join(words, ", ")}
}

const dayExpression = `\d{4}-\d\d?-\d\d?([ T][\d:]+Z?)?`

var (
	providedUntil = regexp.MustCompile(`^(none|notice|` + dayExpression + `)$`)
	uuidValidity  = regexp.MustCompile(`^(none|notice|forever|last-\d+|` + dayExpression + `)$`)
)

var commonPropertyRules = []propertyRule{
	oneOf("architecture", SeverityError, SeverityError, "x86_64", "aarch64", "risc-v"),
	{key: "os_distro", missing: SeverityError},
	{key: "os_version", missing: SeverityError},
	oneOf("hw_disk_bus", SeverityWarning, SeverityError, "scsi", "virtio"),
	{key: "image_description", missing: SeverityError},
	{key: "image_original_user", missing: SeverityError},
	{"image_source", SeverityError, SeverityError, regexp.MustCompile(`^((http|ftp)s?://|private$)`), "a URL, private"},
	oneOf("replace_frequency", SeverityError, SeverityError, "yearly", "quarterly", "monthly", "weekly", "daily", "critical_bug", "never"),
	{"provided_until", SeverityError, SeverityWarning, providedUntil, "none, notice, YYYY-MM-DD"},
	{"uuid_validity", SeverityWarning, SeverityError, uuidValidity, "none, notice, forever, last-N, YYYY-MM-DD"},
	oneOf("hypervisor_type", "", SeverityWarning, "qemu", "kvm", "xen", "hyper-v", "esxi"),
	oneOf("hw_rng_model", "", SeverityWarning, "virtio"),
	{"hotfix_hours", "", SeverityWarning, regexp.MustCompile(`^\d+$`), "a whole number of hours"},
}

func (m metadataRules) propertyRules() []propertyRule {
	purpose := oneOf("os_purpose", m.purpose, m.purpose, "generic", "oldgeneric", "minimal", "k8snode", "gpu", "network", "custom")
	return append(slices.Clip(commonPropertyRules), purpose)
}

type imageReport struct {
	Image
	report
}

func (r *imageReport) checkProperties(rules []propertyRule) {
	missing := map[Severity][]string{}
	for _, rule := range rules {
		if value := r.Properties[rule.key]; value == "" {
			missing[rule.missing] = append(missing[rule.missing], rule.key)
		} else if rule.valid != nil && !rule.valid.MatchString(value) {
			r.addf(rule.bad, "%s is %q; the allowed values are %s", rule.key, value, rule.validExamples)
		}
	}
	if keys := missing[SeverityError]; keys != nil {
		r.addf(SeverityError, "must have the properties %s", strings.Join(keys, ", "))
	}
	if keys := missing[SeverityWarning]; keys != nil {
		r.addf(SeverityWarning, "should have the properties %s", strings.Join(keys, ", "))
	}
	if strings.EqualFold(r.Properties["license_included"], "true") && strings.EqualFold(r.Properties["license_required"], "true") {
		r.addf(SeverityWarning, "license_included and license_required cannot both be true")
	}
	if !r.planned() && r.HashAlgorithm != "sha256" && r.HashAlgorithm != "sha512" {
		r.addf(SeverityWarning, "os_hash_algo is %q; Glance's hashing_algorithm should be sha256 or sha512", r.HashAlgorithm)
	}
}

func (r *imageReport) checkSizes() {
	switch {
	case r.MinDisk == 0 && !r.planned():
		r.addf(SeverityError, "min_disk must be set")
	case int64(r.MinDisk)<<30 < r.Size:
		r.addf(SeverityError, "min_disk is %d GiB, less than the image's %d bytes", r.MinDisk, r.Size)
	}
	switch {
	case r.MinRAM == 0:
		r.addf(SeverityError, "min_ram must be set")
	case r.MinRAM < 64:
		r.addf(SeverityWarning, "min_ram is %d MiB, which is too little to boot; was it meant as GiB?", r.MinRAM)
	}
}

func parseImageDate(text string) (time.Time, bool) {
	for _, layout := range []string{"2006-1-2", "2006-1-2 15:04", "2006-1-2 15:04:05", "2006-1-2T15:04:05Z"} {
		if date, err := time.Parse(layout, text); err == nil {
			return date, true
		}
	}
	return time.Time{}, false
}

func (r *imageReport) checkBuildDate(now time.Time) {
	text := r.Properties["image_build_date"]
	built, ok := parseImageDate(text)
	switch {
	case text == "" && r.planned():
	case text == "":
		r.addf(SeverityError, "must have the property image_build_date")
	case !ok:
		r.addf(SeverityError, "image_build_date is %q; it must be YYYY-MM-DD, optionally with hh:mm[:ss]", text)
	case built.After(now):
		r.addf(SeverityError, "image_build_date %s is in the future", text)
	case !r.planned() && built.After(r.Created):
		r.addf(SeverityError, "image_build_date %s is after the upload on %s", text, r.Created.Format(time.DateOnly))
	}
}

// replacePeriods are those of the standard's own test, which adds a tenth to each.
var replacePeriods = map[string]time.Duration{
	"daily": 25 * time.Hour, "weekly": 175 * time.Hour, "monthly": 31 * 24 * time.Hour,
	"quarterly": 92 * 24 * time.Hour, "yearly": 365 * 24 * time.Hour,
}

// stale tells whether an image is older than its replace_frequency allows while it is still promised.
func (i Image) stale(now time.Time) bool {
	built, ok := parseImageDate(i.Properties["image_build_date"])
	if !ok {
		built = i.Created
	}
	period, periodic := replacePeriods[i.Properties["replace_frequency"]]
	if !periodic || built.IsZero() || now.Sub(built) <= period+period/10 {
		return false
	}
	promise := i.Properties["provided_until"]
	if until, dated := parseImageDate(promise); dated {
		return !now.After(until)
	}
	return promise != "none" && promise != "notice" && promise != ""
}

// checkRecency lets a stale image pass if its name, less the last word, is that of a fresh one.
func (r *imageReport) checkRecency(images []Image, now time.Time) {
	if !r.stale(now) {
		return
	}
	if space := strings.LastIndex(r.Name, " "); space >= 0 {
		successor := strings.TrimSpace(r.Name[:space])
		if slices.ContainsFunc(images, func(i Image) bool { return i.Name == successor && !i.stale(now) }) {
			return
		}
	}
	r.addf(SeverityError, "is older than replace_frequency %s allows, and provided_until is %s; publish a new build",
		r.Properties["replace_frequency"], r.Properties["provided_until"])
}

func (m metadataRules) checkUniqueness(images []Image) []Finding {
	var findings []Finding
	first := map[[3]string]string{}
	for _, image := range images {
		system := [3]string{image.Properties["os_distro"], image.Properties["os_version"], image.Properties["architecture"]}
		if image.Visibility != "public" || image.Properties["os_purpose"] != "generic" || system[0] == "" || system[1] == "" {
			continue
		}
		if other, taken := first[system]; taken {
			findings = append(findings, Finding{m.standard, image.Name, m.purpose, fmt.Sprintf(
				"is a second generic image of %s, beside %q; there may be only one, so fix its os_distro or os_purpose",
				strings.TrimSpace(strings.Join(system[:], " ")), other)})
			continue
		}
		first[system] = image.Name
	}
	return findings
}
