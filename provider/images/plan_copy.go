package images

import (
	"errors"
	"fmt"
	"net/url"
	"time"

	"github.com/openstackx/pulumi-openstackx/provider/images/series"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component/input"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component/problem"
	"github.com/openstackx/pulumi-openstackx/provider/internal/fetch/retry"
	"github.com/openstackx/pulumi-openstackx/provider/internal/openstack"
	"github.com/openstackx/pulumi-openstackx/provider/internal/openstack/glance"
)

func (from *ImageCopyFrom) check(args *Args, problems *problem.List) {
	from.Region, from.Project = trimmed(from.Region), trimmed(from.Project)
	if !from.Region.Set && !from.Project.Set {
		problems.Addf("copyFrom", "names no source; give region, project or both")
	}
	atLeast(0, from.MinAgeDays, problems)
	if args.Transfer.V == webDownloadTransfer {
		problems.Addf(args.Transfer.Path, "with copyFrom the bytes come from another Glance, which webDownload cannot read; use stream or import")
	}
}

// dropSource leaves an entry one version with no source, which its series fills in from the copy. So both catalogs can
// have the same entries.
func (e *entry) dropSource() {
	kept := version{Place: e.place}
	if len(e.Versions) > 0 {
		newest := e.newest()
		kept.Hidden, kept.Visibility = newest.Hidden, newest.Visibility
	}
	e.Versions, e.DiskFormat, e.signingKeys = []version{kept}, input.Value[ImageDiskFormat]{}, input.Value[[]string]{}
	e.mismatchHint, e.fileWarnings = "", nil
}

// resolveCopies chooses each entry's build from one listing of the source. As with a checksums file, a source that
// cannot be read is recorded for the series, which knows whether it can do without.
func (p *plan) resolveCopies(c *component.Context, now time.Time) {
	from := p.args.CopyFrom
	source, known := p.findSource(c)
	var images []glance.Image
	if known && source.Problem == "" {
		images = p.listSource(c, &source)
	}
	byName := map[string][]glance.Image{}
	for _, image := range images {
		byName[series.NameOf(image)] = append(byName[series.NameOf(image)], image)
	}
	var waiting []string
	for i := range p.entries {
		e := &p.entries[i]
		if e.Frozen {
			continue
		}
		found, members := source, series.Members(byName[e.Name], e.Name)
		wanted := series.Wanted{Name: e.Name, Pin: e.PinVersion.V, Rejected: e.RejectVersions.V, MinAgeDays: from.MinAgeDays.V}
		wanted.Here = func() []glance.Image { return series.Members(p.projectImages(), e.Name) }
		switch {
		case e.hasEnded(now):
			found.Problem = ""
		case !known, isAboutToChange(c, source, e.Name, members):
			e.Copy = input.Unknown[series.Copy]()
			continue
		case source.Problem == "":
			found = source.Choose(members, wanted, now)
		}
		e.Copy = input.Derive(found, from.Region, from.Project, from.MinAgeDays, from.KeepIDs, e.PinVersion, e.RejectVersions)
		if found.Waiting != "" && wanted.MinAgeDays > 0 && wanted.Pin == "" {
			waiting = append(waiting, e.Name)
		}
	}
	if len(waiting) > 0 {
		c.Warnf("copyFrom.minAgeDays: the source has no new build of %s that is old enough, so none is copied. "+
			"If this lasts, let the source keep more versions", component.List(waiting))
	}
}

// findSource returns where to copy from, and whether a preview knows that.
func (p *plan) findSource(c *component.Context) (source series.Copy, known bool) {
	from := p.args.CopyFrom
	if p.session == nil || from.Region.Unknown || from.Project.Unknown {
		return source, false
	}
	there := p.session.In(from.Region.V)
	source = series.Copy{Region: there.Region, Project: p.session.Token.Project.ID, KeepID: from.KeepIDs.V}
	if from.Project.Set {
		var err error
		source.Project, err = p.session.FindProject(c.Context.Context(), from.Project.V)
		switch {
		case errors.Is(err, openstack.ErrNotFound) && c.MayStillChange(from.Project.Meta):
			return source, false
		case retry.Transient(err):
			source.Problem = c.Problems.Secrets.Conceal("cannot look up the source's project: " + err.Error())
		default:
			c.Problems.Add(from.Project.Path, err)
		}
	}
	theirs, err := there.Image()
	c.Problems.Add("copyFrom.region", err)
	ours, ownErr := p.session.Image() // the series report this one
	switch {
	case err != nil || ownErr != nil || ours.Endpoint != theirs.Endpoint:
	case source.Project == p.session.Token.Project.ID:
		c.Problems.Addf("copyFrom", "is this catalog's own project in its own Glance; name another region or project")
	case source.KeepID:
		c.Problems.Addf(from.KeepIDs.Path, "the source is in the same Glance, where two images cannot have one ID; remove keepIds")
	}
	return source, c.Problems.Len() == 0
}

// listSource returns the images that the source's project owns. Those of other owners that it can see are not its word.
func (p *plan) listSource(c *component.Context, source *series.Copy) (images []glance.Image) {
	ctx := c.Context.Context()
	session, err := p.session.In(source.Region).ForReading(ctx, source.Project)
	var client *glance.Client
	if err == nil {
		client, err = glance.New(session)
	}
	if err == nil {
		images, err = client.ListOwnedBy(ctx, source.Project, url.Values{"visibility": {"all"}, "member_status": {"all"}})
	}
	if err != nil {
		source.Problem = c.Problems.Secrets.Conceal(fmt.Sprintf("cannot read %s: %s", source.Place(), err))
	}
	return images
}

// isAboutToChange tells whether the update will find other builds at the source than this preview does, because a catalog
// that comes first changes them.
func isAboutToChange(c *component.Context, source series.Copy, name string, members []glance.Image) bool {
	if !c.DryRun() || source.Problem != "" {
		return false
	}
	for _, planned := range component.PlannedChildren[series.Planned](c, series.Token, name) {
		if planned.IsIn(source) {
			return planned.Changes(members)
		}
	}
	return len(members) == 0 && c.MayStillChange(input.Meta{})
}
