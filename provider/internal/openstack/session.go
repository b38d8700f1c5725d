package openstack

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/gophercloud/gophercloud/v2"
	"github.com/gophercloud/gophercloud/v2/openstack/identity/v3/tokens"
)

// A Session is an authenticated connection to one region.
type Session struct {
	Login *Login
	Token *Token
	// Region is empty if nothing names one.
	Region string
	// StockRegion is where the stock provider puts a resource that has no region of its own.
	StockRegion string

	client *gophercloud.ProviderClient
}

// A Token is what Keystone said when it issued the token.
type Token struct {
	User    tokens.User           `json:"user"`
	Project tokens.Project        `json:"project"`
	Roles   []tokens.Role         `json:"roles"`
	Catalog []tokens.CatalogEntry `json:"catalog"`
	// ApplicationCredential is nil unless the token was issued for one.
	ApplicationCredential *applicationCredential `json:"application_credential"`
}

type applicationCredential struct {
	ID         string `json:"id"`
	Restricted bool   `json:"restricted"`
}

// Connect authenticates with the provider's settings, which ctx carries. An empty region is the provider's.
func Connect(ctx context.Context, region string) (*Session, error) {
	return SettingsOf(ctx).Connect(ctx, region)
}

// A sharedSession is the outcome of authenticating with one set of settings.
type sharedSession struct {
	sync.Mutex
	session  *Session
	err      error
	failedAt time.Time
}

var sessions sync.Map

// failureMemory lets the resources that wait for one attempt share its transient failure.
var failureMemory = 10 * time.Second

func (s *sharedSession) isWorthTrying() bool {
	var failure *authError
	return s.err == nil || errors.As(s.err, &failure) && failure.transient && time.Since(s.failedAt) > failureMemory
}

// Connect authenticates once per process. A rejection is remembered too, because asking again for each resource
// would lock the account.
func (s Settings) Connect(ctx context.Context, region string) (*Session, error) {
	key, err := json.Marshal([]Settings{s, s.withEnvironment()})
	if err != nil {
		return nil, err
	}
	stored, _ := sessions.LoadOrStore(string(key), &sharedSession{})
	shared := stored.(*sharedSession)
	shared.Lock()
	defer shared.Unlock()
	if shared.session == nil && shared.isWorthTrying() {
		session, err := s.authenticate(ctx)
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		shared.session, shared.err, shared.failedAt = session, err, time.Now()
	}
	if shared.err != nil {
		return nil, shared.err
	}
	session := shared.session.in(cmp.Or(region, shared.session.Region))
	if err := session.Login.checkRegionValues(session.Region); err != nil {
		return nil, err
	}
	return session, nil
}

// HasRole tells whether the token has a role.
func (s *Session) HasRole(name string) bool {
	return slices.ContainsFunc(s.Token.Roles, func(role tokens.Role) bool { return strings.EqualFold(role.Name, name) })
}

// CheckProject fails if a resource made in projectID is now seen from another project, where a 404 would not mean
// that it is gone. An empty projectID passes.
func (s *Session) CheckProject(projectID string) error {
	if projectID == "" || projectID == s.Token.Project.ID {
		return nil
	}
	return fmt.Errorf("this resource was created in the project with ID %s, but the credentials are now for %q (%s); "+
		"use the earlier project's credentials, or a new stack for the new project",
		projectID, s.Token.Project.Name, s.Token.Project.ID)
}
