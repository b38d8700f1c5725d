package openstack

import (
	"context"
	"slices"
	"sync"

	"github.com/gophercloud/gophercloud/v2"
	"github.com/gophercloud/gophercloud/v2/openstack/identity/v3/projects"

	"github.com/openstackx/pulumi-openstackx/provider/internal/openstack/recent"
)

type projectKey struct {
	token   *Token
	project string
}

var projectSessions sync.Map // projectKey → *recent.Value[*Session]

// ForReading returns the session that sees the most of a project: the same user in that project, if they are more than
// a reader there, who may not download its images, and otherwise s.
// An application credential is bound to its own project.
func (s *Session) ForReading(ctx context.Context, projectID string) (*Session, error) {
	if projectID == s.Token.Project.ID || s.HasRole("admin") || s.Token.ApplicationCredential != nil {
		return s, nil
	}
	cached, _ := projectSessions.LoadOrStore(projectKey{s.Token, projectID}, &recent.Value[*Session]{})
	session, err := cached.(*recent.Value[*Session]).Get(ctx, func() (*Session, error) {
		keystone, err := s.Identity()
		if err != nil {
			return nil, err
		}
		own, err := ListAll[projects.Project](ctx, keystone, "auth/projects", "projects", nil)
		if err != nil || !slices.ContainsFunc(own, func(p projects.Project) bool { return p.ID == projectID && p.Enabled }) {
			return s, Wrapf(err, "listing the user's projects")
		}
		login := *s.Login
		login.Auth.Scope = &gophercloud.AuthScope{ProjectID: projectID}
		there, err := login.authenticate(ctx)
		if err == nil && len(there.Token.Roles) == 1 && there.HasRole("reader") {
			return s, nil
		}
		return there, err
	})
	if err != nil {
		return nil, err
	}
	return session.in(s.Region), nil
}
