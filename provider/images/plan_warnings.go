package images

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/openstackx/pulumi-openstackx/provider/images/series"
	"github.com/openstackx/pulumi-openstackx/provider/internal/catalog/scs"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component/input"
)

// warnings lists what is allowed but probably not meant. The entries have passed their checks.
func (p *plan) warnings(now time.Time) []string {
	var warnings []string
	for _, warning := range p.notes {
		warnings = append(warnings, warning.Error())
	}
	var offered []scs.Image
	for _, e := range p.entries {
		if e.Frozen || e.hasEnded(now) {
			continue
		}
		warnings = append(warnings, e.fileWarnings...)
		if e.preset != nil && !e.EndOfLife.Set && e.preset.EndOfLifeWarning(now) != "" {
			warnings = append(warnings, e.place+": "+e.preset.EndOfLifeWarning(now))
		}
		if len(e.missingMeta) > 0 {
			warnings = append(warnings, fmt.Sprintf("%s: meta lacks %s, which the OSISM image manager requires",
				e.place, strings.Join(e.missingMeta, ", ")))
		}
		for _, v := range e.Versions {
			if warning := v.verificationWarning(); warning != "" && p.backend != stockBackend {
				warnings = append(warnings, warning)
			}
		}
		if image, known := e.plannedImage(); known {
			offered = append(offered, image)
			until, err := time.Parse(time.DateOnly, image.Properties["provided_until"])
			if err == nil && now.After(until.AddDate(0, 0, 1)) {
				warnings = append(warnings, fmt.Sprintf("%s: %s is still offered, though its provided_until (%s) has passed; "+
					"extend it, or withdraw the image with endOfLife", e.place, e.Name, until.Format(time.DateOnly)))
			}
		}
	}
	if p.args.MaxAgeDays.Set && !slices.ContainsFunc(p.entries, func(e entry) bool { return e.MaxAgeDays.Set }) {
		warnings = append(warnings, "maxAgeDays: has no effect, because no image follows its source; to limit a pinned image's age, set it there")
	}
	// ORC can write hardly any of the standard's properties, which is said once, where they are dropped.
	if p.args.ScsWarnings.V && p.backend != orcBackend {
		for _, finding := range scs.CheckSomeImages(offered, now) {
			warnings = append(warnings, fmt.Sprintf("%s: %s: %s", finding.Standard, finding.Subject, finding.Message))
		}
	}
	return slices.Compact(warnings)
}

func (v version) verificationWarning() string {
	if v.URL.Set && !v.Checksum.Set && !v.ChecksumsURL.Set {
		return v.Place + ": the download is not verified, and a new build at the same URL goes unnoticed; " +
			"give a checksum or a checksums file"
	}
	if digest := v.plain().Digest(); digest.Algorithm.Weak() {
		return fmt.Sprintf("%s: %s detects damage but not tampering; use sha256 or sha512", v.Place, digest.Algorithm)
	}
	return ""
}

// plannedImage gives the image that will have the entry's name, if a preview knows and may show it.
func (e entry) plannedImage() (scs.Image, bool) {
	v := e.newest()
	visibility, properties := e.visibilityOf(v), e.propertiesWithSource(v)
	// A copy gets part of its metadata from its source, whose own catalog checks it.
	if e.Copy.Set || !readable(input.Derive(true, visibility, properties, v.Label, v.BuildDate, e.MinDisk, e.MinRAM, e.EndOfLife)) {
		return scs.Image{}, false
	}
	if e.EndOfLife.Set {
		properties.V[series.KeyProvidedUntil] = e.EndOfLife.V
	}
	if properties.V["image_build_date"] == "" && v.Label.V != series.Latest {
		properties.V["image_build_date"] = v.BuildDate.V
	}
	return scs.Image{
		Name: e.Name, Visibility: string(visibility.V), Hidden: v.Hidden,
		MinDisk: e.MinDisk.V, MinRAM: e.MinRAM.V, Properties: properties.V,
	}, true
}

// warnOfPublicImages is not an error, because a cloud's policy may let other roles publish.
func (p *plan) warnOfPublicImages(c *component.Context) {
	if p.session == nil || p.session.HasRole("admin") {
		return
	}
	for _, e := range p.entries {
		isPublic := slices.ContainsFunc(e.Versions, func(v version) bool { return e.visibilityOf(v).V == public })
		if isPublic && !e.Frozen {
			c.Warnf("%s: %s is public, which by default needs the admin role; "+
				"without that role, set its visibility in images, or for definition files in osismOverrides", e.place, e.Name)
			return
		}
	}
}

// describeTrust has a preview say which images are signed.
func (p *plan) describeTrust(c *component.Context) {
	for _, e := range p.entries {
		if trust := e.trust(); trust != "" && c.DryRun() {
			_ = c.Log.Info(trust, &pulumi.LogArgs{Resource: c.Self}) // as with a warning, a lost line is no reason to stop
		}
	}
}
