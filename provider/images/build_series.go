package images

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/internals"

	"github.com/openstackx/pulumi-openstackx/provider/images/series"
	"github.com/openstackx/pulumi-openstackx/provider/internal/catalog"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component/input"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component/problem"
	"github.com/openstackx/pulumi-openstackx/provider/internal/fetch"
)

type seriesChild struct {
	pulumi.CustomResourceState
	// Current has the keys name, id, version and checksum.
	Current pulumi.StringMapOutput      `pulumi:"current"`
	Images  pulumi.StringMapArrayOutput `pulumi:"images"`
	Failure pulumi.StringOutput         `pulumi:"failure"`
}

// buildSeries registers one ImageSeries for each name.
func (p *plan) buildSeries(c *component.Context, current currentImages, builds history) error {
	var mark struct {
		pulumi.CustomResourceState
		Token pulumi.StringOutput `pulumi:"token"`
	}
	err := component.Register(c, &series.ImageMark{}, c.Child("mark"), func(a *series.MarkArgs) component.Inputs {
		return component.Inputs{&a.Region: p.args.Region, &a.Series: p.deletions(c.Retained())}
	}, &mark)
	if err != nil {
		return err
	}
	swept, err := p.buildSweeper(c, mark.Token)
	if err != nil {
		return err
	}
	reserved := p.reservedNames()
	fromURL := slices.ContainsFunc(p.args.OsismFiles, func(file input.Value[string]) bool { return fetch.IsURL(file.V) })
	children := make([]seriesChild, len(p.entries))
	for i, e := range p.entries {
		err := component.Register(c, &series.ImageSeries{}, c.Child(e.Name), func(a *series.Args) component.Inputs {
			return component.Inputs{
				a: e, &a.Resolved: e.resolved(), &a.BootTest: p.bootTestOf(e),
				&a.Mark: mark.Token, &a.Stack: c.Project() + "/" + c.Stack(), &a.Region: p.args.Region,
				&a.Adopt: p.args.Adopt, &a.AdoptFrom: p.args.AdoptFrom, &a.ShowRetired: p.args.ShowRetired,
				&a.Transfer: p.args.Transfer, &a.Stores: p.args.Stores,
				&a.Parallelism: p.args.Parallelism, &a.Connections: p.args.Connections, &a.DeferFailure: true,
				&a.OnSourceError: p.args.OnSourceError, &a.FromURL: input.NonZero(fromURL && e.fromFile),
				&a.ReservedNames: reserved[e.Name], &a.AllowUnverified: p.args.AllowUnverified,
			}
		}, &children[i], swept)
		if err != nil {
			return err
		}
	}
	return p.awaitSeries(c, children, current, builds)
}

var retiredName = regexp.MustCompile(`^(.*) \d{8}(-\S*)?$`)

// reservedNames gives, for an entry, the other entries' names that look like those of its retired images.
func (p *plan) reservedNames() map[string]input.Value[[]string] {
	reserved := map[string]input.Value[[]string]{}
	for _, e := range p.entries {
		if parts := retiredName.FindStringSubmatch(e.Name); parts != nil {
			reserved[parts[1]] = input.Of(append(reserved[parts[1]].V, e.Name))
		}
	}
	return reserved
}

// resolved is absent unless a version was resolved.
func (e entry) resolved() input.Value[[]series.Resolved] {
	var all input.Value[[]series.Resolved]
	for _, v := range e.Versions {
		all.V = append(all.V, v.Resolved)
	}
	all.Set = slices.ContainsFunc(all.V, func(r series.Resolved) bool { return r != series.Resolved{} })
	return all
}

// deletions tells the ImageMark what each series does when it is deleted, so that a later preview can say it.
func (p *plan) deletions(retainOnDelete bool) map[string]input.Value[catalog.OnDelete] {
	deletions := map[string]input.Value[catalog.OnDelete]{}
	for _, e := range p.entries {
		deletions[e.Name] = e.OnDelete
		if e.Frozen || retainOnDelete {
			deletions[e.Name] = input.Of(catalog.Retain)
		}
	}
	return deletions
}

// awaitSeries waits for every series. One that fails and still has an image under its name holds up nothing. One that
// has none fails the catalog: its dependents would find no image, or another one, and its entry may replace one that is
// about to be deleted.
func (p *plan) awaitSeries(c *component.Context, children []seriesChild, current currentImages, builds history) error {
	var missing, unmet problem.List
	for i, e := range p.entries {
		child, place := &children[i], fmt.Sprintf("%s (%s)", e.Name, e.place)
		failure, failureErr := internals.UnsafeAwaitOutput(c.Context.Context(), child.Failure)
		image, err := internals.UnsafeAwaitOutput(c.Context.Context(), child.Current)
		images, imagesErr := child.awaitImages(c)
		if err := cmp.Or(failureErr, imagesErr, err); err != nil {
			missing.Add(e.Name, err)
			continue
		}
		fields, _ := image.Value.(map[string]string)
		hasImage := !image.Known || fields["id"] != ""
		builds[e.Name] = input.Derive(buildsOf(images.V, fields["id"]), images)
		isRejected := slices.ContainsFunc(images.V, func(image series.Image) bool { return image.State == series.Rejected })
		text, _ := failure.Value.(string)
		if strings.Contains(text, "checksum mismatch") {
			text += e.mismatchHint
		}
		switch {
		case !failure.Known && !c.DryRun() && p.hasPredecessor(c, child, e.Name):
			// With --continue-on-error, only the failure of a component keeps the engine from deleting the old series.
			missing.Addf(place, "was not deployed, and its images may be moving from a series that would now delete them, "+
				"so the update stops here; fix the error above, or target this series too")
		case text != "" && (hasImage || isRejected):
			unmet.Addf(place, "%s", text)
		case text != "":
			missing.Addf(place, "%s", text)
		}
		if hasImage { // a disabled definition may never have had one
			field := func(key string) pulumi.StringInput { return child.Current.MapIndex(pulumi.String(key)) }
			current[e.Name] = currentImage{pulumi.String(e.Name), field("id"), field("version"), field("checksum")}
		}
	}
	for _, reason := range unmet.All() {
		c.Unmetf("%s", reason)
	}
	return missing.Err()
}

// awaitImages returns the series' images. They are unknown in a preview that publishes one.
func (child *seriesChild) awaitImages(c *component.Context) (input.Value[[]series.Image], error) {
	awaited, err := internals.UnsafeAwaitOutput(c.Context.Context(), child.Images)
	all, _ := awaited.Value.([]map[string]string)
	images := []series.Image{}
	for _, image := range all {
		images = append(images, series.Image{
			Current: series.Current{Name: image["name"], ID: image["id"], Version: image["version"], Checksum: image["checksum"]},
			Built:   image["built"], Published: image["published"], Signer: image["signer"], BootTest: image["bootTest"], State: image["state"],
		})
	}
	return input.Derive(images, input.Meta{Unknown: !awaited.Known, Secret: awaited.Secret}), err
}

// hasPredecessor tells whether the stack has another series of that name in the catalog's project and region.
func (p *plan) hasPredecessor(c *component.Context, child *seriesChild, name string) bool {
	awaited, _ := internals.UnsafeAwaitOutput(c.Context.Context(), child.URN()) // without a URN, every series is another
	own, _ := awaited.Value.(pulumi.URN)
	type saved struct{ Name, Owner, OwnerRegion string }
	for urn, other := range catalog.OutputsOf[saved](p.state, series.Token) {
		here := p.session == nil || other.Owner == p.session.Token.Project.ID && other.OwnerRegion == p.session.Region
		if other.Name == name && here && string(urn) != string(own) {
			return true
		}
	}
	return false
}
