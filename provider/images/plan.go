// Package images is the ImageCatalog component. It turns its inputs, presets and OSISM's definition files into entries,
// checks them, resolves their builds, and hands them to one of three back ends: series, stock or orc.
package images

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"slices"
	"sync"
	"time"

	"github.com/openstackx/pulumi-openstackx/provider/internal/catalog"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component/input"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component/problem"
	"github.com/openstackx/pulumi-openstackx/provider/internal/openstack"
	"github.com/openstackx/pulumi-openstackx/provider/internal/openstack/glance"
)

// A plan is the validated content of a catalog.
type plan struct {
	args    *Args
	backend ImageBackend
	entries []entry
	state   catalog.State
	// notes are the warnings that belong to no entry.
	notes []problem.Problem
	// session is nil with orc, and in a preview that cannot know the cloud yet.
	session *openstack.Session
	// projectImages lists the project's images on its first call.
	projectImages func() []glance.Image
}

func makePlan(c *component.Context, args *Args) *plan {
	p := readEntries(c.Context.Context(), args, c.Problems)
	p.state = catalog.ReadState(c)
	args.CheckManaged(c, p.state, p.catalogEntries())
	if p.backend != orcBackend {
		p.session = c.Cloud(args.Region)
		args.CheckImagesLocation(c, p.state, p.session)
	}
	if c.Problems.Len() > 0 {
		return p
	}
	p.projectImages = sync.OnceValue(func() []glance.Image { return listProjectImages(c, p.session) })

	resolver := resolver{pinned: p.pinnedDigests(c), mayStillChange: c.MayStillChange, secrets: c.Problems.Secrets}
	now := time.Now()
	resolver.resolve(c.Context.Context(), slices.DeleteFunc(slices.Clone(p.entries), func(e entry) bool { return e.hasEnded(now) }))
	if args.CopyFrom != nil {
		p.resolveCopies(c, now)
	}
	for _, warning := range p.warnings(now) {
		c.Warnf("%s", warning)
	}
	p.warnOfPublicImages(c)
	p.describeTrust(c)

	switch p.backend {
	case stockBackend:
		p.planStock(c)
	case orcBackend:
		p.planOrc(c)
	default:
		p.checkAdoptionFromStock(c.Problems)
		p.awaitProjects(c)
		p.planBootTest(c)
	}
	return p
}

// readEntries reads the definition files, and checks all that needs neither the cloud nor an image's source.
func readEntries(ctx context.Context, args *Args, problems *problem.List) *plan {
	p := &plan{args: args, backend: cmp.Or(args.Backend, seriesBackend)}
	if args.Orc.Set {
		p.backend = orcBackend
	}
	// "none" asks for nothing, so every back end supports it.
	if args.Standard == noStandard {
		args.Standard = ""
	}
	if args.ConvertTo.V == noConversion {
		args.ConvertTo = input.Value[ImageConversion]{}
	}
	checkSettings(args, problems)
	args.checkBootTest(problems)
	mirrors := readMirrors(args.Mirrors, problems)
	before := problems.Len()
	p.entries, p.notes = fileEntries(ctx, args, mirrors, problems)
	complete := problems.Len() == before
	p.addStandard(mirrors, problems)
	p.entries = distinct(p.entries, problems)
	p.addDeclared(mirrors, complete, problems)
	p.entries = distinct(p.entries, problems)
	for i := range p.entries {
		e := &p.entries[i]
		if args.CopyFrom != nil && p.backend == seriesBackend {
			e.dropSource()
		}
		e.inherit(args)
		e.check(problems)
		e.readKeys(ctx, problems)
	}
	p.checkBackend(problems)
	return p
}

// inherit applies the catalog's settings that the entry has no value of its own for.
func (e *entry) inherit(args *Args) {
	switch {
	case e.ConvertTo.V == noConversion:
		e.ConvertTo = input.Value[ImageConversion]{}
	case !e.ConvertTo.Set:
		e.ConvertTo = args.ConvertTo
	}
	follows := args.CopyFrom != nil || slices.ContainsFunc(e.Versions, version.follows)
	if !e.MaxAgeDays.Set && follows && !e.PinVersion.Set {
		e.MaxAgeDays = args.MaxAgeDays
	}
}

// awaitProjects makes an entry's projects unknown in a preview if one is missing that this run may create.
func (p *plan) awaitProjects(c *component.Context) {
	missing := map[string]bool{}
	isMissing := func(project string) bool {
		if _, asked := missing[project]; !asked {
			_, err := p.session.FindProject(c.Context.Context(), project)
			missing[project] = errors.Is(err, openstack.ErrNotFound)
		}
		return missing[project]
	}
	for i, e := range p.entries {
		if p.session != nil && c.MayStillChange(e.Projects.Meta) && slices.ContainsFunc(e.Projects.V, isMissing) {
			p.entries[i].Projects.V, p.entries[i].Projects.Unknown = nil, true
		}
	}
}

func (p *plan) catalogEntries() catalog.Entries {
	entries := catalog.Entries{Kind: catalog.Image, Backend: string(p.backend)}
	for _, e := range p.entries {
		entries.Names = append(entries.Names, e.Name)
		if e.Frozen {
			entries.Disabled = append(entries.Disabled, e.Name)
		}
	}
	return entries
}

func listProjectImages(c *component.Context, session *openstack.Session) []glance.Image {
	if session == nil {
		return nil
	}
	client, err := glance.New(session)
	if err != nil {
		c.Problems.Add("", err)
		return nil
	}
	images, err := client.ListOwnedBy(c.Context.Context(), session.Token.Project.ID, url.Values{"visibility": {"all"}})
	c.Problems.Add("", err)
	return images
}
