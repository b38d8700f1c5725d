package flavors

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/openstackx/pulumi-openstackx/provider/internal/component"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component/input"
	"github.com/openstackx/pulumi-openstackx/provider/internal/openstack"
	"github.com/openstackx/pulumi-openstackx/provider/internal/openstack/nova"
)

// cloud is what OpenStack has of a catalog before a run. It is empty if a preview cannot know the cloud.
type cloud struct {
	client        *nova.Client
	region, scope string
	found         map[string]nova.Flavor // by name
	access        map[string][]string    // the IDs of the projects that may use a flavor, by its name
	projectIDs    map[string]string      // by the name or ID in the inputs; a preview may lack some
	// partial is set in a preview by a user from whom Nova may hide private flavors.
	partial bool
}

func (p *plan) lookAtCloud(c *component.Context) {
	session := c.Cloud(p.args.Region)
	if session == nil {
		p.fillBlanks(nil)
		return
	}
	ctx := c.Context.Context()
	client, err := nova.For(session)
	if err != nil {
		p.problems.Add("", err)
		return
	}
	existing, err := client.Flavors(ctx)
	if err != nil {
		p.problems.Add("", err)
		return
	}
	p.fillBlanks(existing)
	p.cloud = cloud{client: client, region: session.Region, scope: nova.Scope(session), found: p.match(existing)}
	if p.checkRole(c, session, client) && !p.args.Orc.Set {
		p.cloud.projectIDs = p.findProjects(c, session)
		p.cloud.access = p.listAccess(ctx, client)
		p.askAboutSpecs(ctx, existing)
	}
}

// match returns the flavors that have the catalog's names, and reports others whose name or ID conflicts.
func (p *plan) match(existing []nova.Flavor) map[string]nova.Flavor {
	byName, byLowerName, byID := map[string]nova.Flavor{}, map[string]string{}, map[string]string{}
	for _, flavor := range existing {
		byName[flavor.Name] = flavor
		byLowerName[strings.ToLower(flavor.Name)] = flavor.Name
		byID[flavor.ID] = flavor.Name
	}
	const rename = "To rename a flavor of this catalog, remove it in one deployment and add it in the next"
	found := map[string]nova.Flavor{}
	for _, e := range p.entries {
		if live, exists := byName[e.Name]; exists {
			found[e.Name] = live
		} else if similar, exists := byLowerName[strings.ToLower(e.Name)]; exists {
			p.problems.Addf(e.place, "the cloud has the flavor %q, and most clouds ignore letter case; spell %q the same way. %s",
				similar, e.Name, rename)
		}
		if other, exists := byID[e.ID.V]; exists && other != e.Name {
			p.problems.Addf(e.at("id"), "the cloud's flavor %q already has the ID %.100q; choose another. %s", other, e.ID, rename)
		}
	}
	return found
}

// checkRole stops a user who may not manage flavors. A preview needs only read access, so it gets a warning,
// unless a project member tries a catalog of which nothing exists yet.
func (p *plan) checkRole(c *component.Context, session *openstack.Session, client *nova.Client) bool {
	if session.HasRole("admin") {
		return true
	}
	message := fmt.Sprintf("managing flavors needs the admin role, which the user %q lacks in the project %q",
		session.Token.User.Name, session.Token.Project.Name)
	if c.DryRun() && (!session.HasRole("member") || len(p.cloud.found) > 0) {
		c.Warnf("%s; this preview may miss private flavors and other projects' servers", message)
		p.cloud.partial = true
		return true
	}
	allowed, err := client.MayManageFlavors(c.Context.Context())
	if err != nil {
		p.problems.Addf("", "cannot check whether this user may manage flavors: %v", err)
	} else if !allowed {
		p.problems.Addf("", "%s; authenticate as an administrator, for example with another openstack:cloud", message)
	}
	return allowed
}

func (p *plan) findProjects(c *component.Context, session *openstack.Session) map[string]string {
	uses := map[string][]input.Value[string]{}
	for _, e := range p.entries {
		for _, project := range e.Projects {
			if project.V != "" {
				uses[project.V] = append(uses[project.V], project)
			}
		}
	}
	ids := map[string]string{}
	find := func(reference string) (string, error) { return session.FindProject(c.Context.Context(), reference) }
	for _, found := range inParallel(uses, find) {
		if found.err == nil {
			ids[found.key] = found.value
			continue
		}
		for _, project := range uses[found.key] {
			// The project may be one that this deployment creates, or one that a read-only user cannot see.
			mayBeMissing := c.DryRun() && (len(project.Deps) > 0 || !session.HasRole("admin"))
			switch {
			case mayBeMissing && errors.Is(found.err, openstack.ErrNotFound):
			case project.Secret:
				p.problems.Addf(project.Path, "this secret name or ID does not match exactly one project")
			default:
				p.problems.Add(project.Path, found.err)
			}
		}
	}
	return ids
}

// projectsOf returns the IDs of an entry's projects, of which a preview may not know some.
func (p *plan) projectsOf(e entry) []input.Value[string] {
	var ids []input.Value[string]
	for _, project := range e.Projects {
		id := input.Value[string]{V: p.cloud.projectIDs[project.V], Meta: project.Meta}
		id.Set, id.Unknown = true, id.V == ""
		ids = append(ids, id)
	}
	return ids
}

func (p *plan) knownProjects(e entry) (ids []string) {
	for _, id := range p.projectsOf(e) {
		if id.Known() {
			ids = append(ids, id.V)
		}
	}
	return ids
}

// askAboutSpecs has Nova validate each extra spec that no flavor has yet. Its rules differ from release to release.
func (p *plan) askAboutSpecs(ctx context.Context, existing []nova.Flavor) {
	specs := map[string]input.Value[string]{} // by key=value
	for _, e := range p.entries {
		for key, value := range e.ExtraSpecs.V {
			if value.Known() && specKeyPattern.MatchString(key) {
				value.Path = cmp.Or(value.Path, e.place)
				specs[key+"="+value.V] = value
			}
		}
	}
	for _, flavor := range existing {
		for key, value := range flavor.ExtraSpecs {
			delete(specs, key+"="+value)
		}
	}
	ask := func(spec string) (string, error) {
		key, value, _ := strings.Cut(spec, "=")
		return p.cloud.client.ExtraSpecRefusal(ctx, key, value)
	}
	for _, refusal := range inParallel(specs, ask) {
		key, _, _ := strings.Cut(refusal.key, "=")
		if refusal.err != nil {
			p.problems.Addf("", "cannot have Nova check the extra spec %q: %v", key, refusal.err)
			break
		}
		if value := specs[refusal.key]; refusal.value != "" {
			p.problems.Addf(value.Path, "Nova refuses the extra spec %q; correct its key or value: %s", key, input.Derive(refusal.value, value))
		}
	}
}

// listAccess asks only about private flavors that have projects or are going to be replaced.
func (p *plan) listAccess(ctx context.Context, client *nova.Client) map[string][]string {
	ids := map[string]string{}
	for _, e := range p.entries {
		if live, exists := p.cloud.found[e.Name]; exists && !live.IsPublic && (len(e.Projects) > 0 || p.mayReplace(e)) {
			ids[e.Name] = live.ID
		}
	}
	access := map[string][]string{}
	list := func(name string) ([]string, error) { return client.FlavorProjects(ctx, ids[name]) }
	for _, listed := range inParallel(ids, list) {
		if listed.err != nil && !openstack.IsForbidden(listed.err) {
			p.problems.Addf("", "listing the projects of the flavor %q: %v", listed.key, listed.err)
			break
		}
		access[listed.key] = listed.value
	}
	return access
}
