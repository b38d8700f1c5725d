package usage

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/pulumi/pulumi-go-provider/infer"

	"github.com/openstackx/pulumi-openstackx/provider/internal/component/problem"
	"github.com/openstackx/pulumi-openstackx/provider/internal/fetch"
	"github.com/openstackx/pulumi-openstackx/provider/internal/openstack"
	"github.com/openstackx/pulumi-openstackx/provider/internal/openstack/glance"
	"github.com/openstackx/pulumi-openstackx/provider/internal/openstack/keystone"
	"github.com/openstackx/pulumi-openstackx/provider/internal/openstack/nova"
	"github.com/openstackx/pulumi-openstackx/provider/internal/openstack/usage"
)

const namingTheCloud = "A function does not get the stack's `openstack:` settings, so name the cloud in `cloud`, " +
	"under `openstackx:`, or in `OS_CLOUD`."

// GetUsage is the getUsage function.
type GetUsage struct{}

// Annotate describes the function.
func (f *GetUsage) Annotate(n infer.Annotator) {
	n.Describe(f, "Lists each image and flavor with the servers, volumes and projects that use it. It only reads, "+
		"and sees other projects only as an administrator. "+namingTheCloud)
}

// Invoke reads the cloud.
func (*GetUsage) Invoke(ctx context.Context, request infer.FunctionRequest[Args]) (response infer.FunctionResponse[Result], err error) {
	args, settings := request.Input, openstack.SettingsOf(ctx)
	settings.Cloud = cmp.Or(args.Cloud, settings.Cloud)
	session, err := settings.Connect(ctx, args.Region)
	if err != nil {
		return response, fmt.Errorf("%w. %s", err, namingTheCloud)
	}
	images, err := listImages(ctx, session)
	if err != nil {
		return response, err
	}
	flavors, err := listFlavors(ctx, session)
	if err != nil {
		return response, err
	}
	inventory, err := usage.For(session).Inventory(ctx)
	if err != nil {
		return response, err
	}
	projects, err := projectNames(ctx, session)
	if err != nil {
		return response, err
	}
	tally(inventory, session.Token.Project.ID, images, flavors)

	var problems problem.List
	all := len(args.Images)+len(args.Flavors) == 0
	response.Output = Result{
		Images:      describe(images.chosen("images", args.Images, all, &problems), projects),
		Flavors:     describe(flavors.chosen("flavors", args.Flavors, all, &problems), projects),
		AllProjects: inventory.AllProjects,
		Cloud:       strings.TrimSpace(fetch.Redact(session.Login.Auth.IdentityEndpoint) + " " + session.Region),
	}
	return response, problems.Err()
}

func listImages(ctx context.Context, session *openstack.Session) (index, error) {
	client, err := glance.New(session)
	if err != nil {
		return nil, err
	}
	images := index{}
	for _, hidden := range []string{"false", "true"} {
		listed, err := client.List(ctx, url.Values{"visibility": {"all"}, "os_hidden": {hidden}})
		if err != nil {
			return nil, err
		}
		for _, image := range listed {
			images[image.ID] = &subject{Usage: Usage{ID: image.ID, Name: image.Name}, series: seriesOf(image)}
		}
	}
	return images, nil
}

// seriesOf reads an ImageCatalog's records. A snapshot inherits them, but has another ID.
func seriesOf(image glance.Image) string {
	if image.Properties["openstackx_image"] != image.ID {
		return ""
	}
	return image.Properties["openstackx_series"]
}

func listFlavors(ctx context.Context, session *openstack.Session) (index, error) {
	flavors := index{}
	client, missing := nova.For(session)
	if missing != nil {
		return flavors, nil // the inventory fails unless the region has no Nova at all
	}
	listed, err := client.Flavors(ctx)
	for _, flavor := range listed {
		flavors.of(flavor.ID).Name = flavor.Name
	}
	return flavors, err
}

// projectNames has only the credentials' own project, unless they may list all.
func projectNames(ctx context.Context, session *openstack.Session) (map[string]string, error) {
	names := map[string]string{session.Token.Project.ID: session.Token.Project.Name}
	client, err := keystone.New(session)
	if err != nil {
		return nil, err
	}
	projects, err := client.List(ctx, keystone.Projects, nil)
	if openstack.IsForbidden(err) {
		return names, nil
	}
	for _, project := range projects {
		names[project.ID] = project.Name
	}
	return names, err
}

// describe orders all lists, so that an output changes only when the cloud does.
func describe(subjects []*subject, projectNames map[string]string) []Usage {
	ordered := func(items []UsageItem) []UsageItem {
		items = append([]UsageItem{}, items...)
		slices.SortFunc(items, func(a, b UsageItem) int { return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.ID, b.ID)) })
		return slices.Compact(items)
	}
	all := []Usage{}
	for _, s := range subjects {
		u := Usage{ID: s.ID, Name: s.Name, Servers: ordered(s.Servers), Volumes: ordered(s.Volumes), Projects: []UsageProject{}}
		for _, item := range slices.Concat(u.Servers, u.Volumes) {
			u.Projects = append(u.Projects, UsageProject{item.ProjectID, projectNames[item.ProjectID]})
		}
		slices.SortFunc(u.Projects, func(a, b UsageProject) int { return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.ID, b.ID)) })
		u.Projects = slices.Compact(u.Projects)
		all = append(all, u)
	}
	slices.SortFunc(all, func(a, b Usage) int { return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.ID, b.ID)) })
	return all
}
