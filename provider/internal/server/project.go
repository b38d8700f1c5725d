package server

import (
	"cmp"
	"context"

	"github.com/openstackx/pulumi-openstackx/provider/internal/component"
	"github.com/openstackx/pulumi-openstackx/provider/internal/openstack"
)

// A Location is embedded in the state of a resource that acts when it is deleted.
type Location struct {
	ProjectID string `pulumi:"projectId"`
	// ActualRegion stays when the provider's own region changes, as the stock resources' does.
	ActualRegion string `pulumi:"actualRegion"`
}

func (l *Location) locate(ctx context.Context, region string, dryRun bool) error {
	if dryRun {
		return nil
	}
	session, err := openstack.Connect(ctx, region)
	if err == nil {
		l.ProjectID, l.ActualRegion = session.Token.Project.ID, session.Region
	}
	return err
}

// connect fails in another project.
func (l Location) connect(ctx context.Context, region string) (*openstack.Session, error) {
	session, err := openstack.Connect(ctx, cmp.Or(l.ActualRegion, region))
	if err != nil {
		return nil, err
	}
	return session, session.CheckProject(l.ProjectID)
}

// checkProject fails if the component was deployed in another project, where all of its resources would seem to be gone.
// Its own children have the project among their outputs, and a refresh elsewhere cannot drop them.
func (c Cloud) checkProject() error {
	if c.Session == nil {
		return nil
	}
	children, err := component.SavedChildren[struct {
		ProjectID any `pulumi:"projectId"`
	}](c.Component)
	for _, child := range children {
		if id, _ := child.ProjectID.(string); err == nil {
			err = c.Session.CheckProject(id)
		}
	}
	return err
}
