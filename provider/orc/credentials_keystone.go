package orc

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/openstackx/pulumi-openstackx/provider/internal/fetch/retry"
	"github.com/openstackx/pulumi-openstackx/provider/internal/openstack"
	"github.com/openstackx/pulumi-openstackx/provider/internal/openstack/keystone"
)

// These stand for the application credential in an OrcCredentials' cloudsYaml. They are a stored format.
const (
	idPlaceholder     = "<application credential ID>"
	secretPlaceholder = "<application credential secret>"
)

// A Credential is the application credential that an OrcCredentials has created, if any.
type Credential struct {
	ID     string `pulumi:"credentialId,optional"`
	Secret string `pulumi:"credentialSecret,optional" provider:"secret"`
	UserID string `pulumi:"credentialUserId,optional"`
}

func (c Credential) fill(file string) string {
	return strings.NewReplacer(idPlaceholder, c.ID, secretPlaceholder, c.Secret).Replace(file)
}

// An issuer creates and revokes application credentials as the stack's user. Their names start with their Secret's,
// which is how a run finds those that a killed one left.
type issuer struct {
	keystone.Client
	userID string
}

func newIssuer(ctx context.Context) (*issuer, error) {
	session, err := openstack.Connect(ctx, "")
	if err != nil {
		return nil, err
	}
	client, err := keystone.New(session)
	return &issuer{client, session.Token.User.ID}, err
}

func (i *issuer) issue(ctx context.Context, s credentialsState) (Credential, error) {
	issued := Credential{UserID: i.userID}
	// Each attempt has its own name, so one whose response was lost is revoked like any other stray.
	err := retry.Default.Do(ctx, func() (err error) {
		name := s.credentialPrefix(s.ref()) + strings.ToLower(rand.Text()[:6])
		issued.ID, issued.Secret, err = i.CreateCredential(ctx, i.userID, name, s.Description, s.Roles)
		return err
	})
	if openstack.IsForbidden(err) {
		err = fmt.Errorf("%w; pass `cloudsYaml`, or authenticate with a password or an unrestricted credential", err)
	}
	return issued, err
}

func (i *issuer) works(ctx context.Context, c Credential) (bool, error) {
	if c.ID == "" {
		return false, nil
	}
	return i.Accepts(ctx, c.ID, c.Secret)
}

// checkRevocable fails for a valid credential that belongs to someone else, unless this user is an administrator.
func (i *issuer) checkRevocable(ctx context.Context, c Credential) error {
	valid, err := i.works(ctx, c)
	if !valid || c.UserID == i.userID {
		return err
	}
	_, err = i.Credentials(ctx, c.UserID)
	if openstack.IsForbidden(err) {
		return fmt.Errorf("ORC's application credential %s belongs to the user %s, and this user may not revoke it; "+
			"run this as that user or as an administrator, or have it deleted first", c.ID, c.UserID)
	}
	return err
}

// revoke revokes the credentials with a prefix, of this user and of earlierUserID, except one that the file inUse has.
func (i *issuer) revoke(ctx context.Context, prefix, earlierUserID, inUse string) error {
	var failures []error
	for _, user := range slices.Compact([]string{i.userID, earlierUserID}) {
		if user == "" {
			continue
		}
		listed, err := i.Credentials(ctx, user)
		// checkRevocable has shown that no valid one hides behind these errors.
		if user == i.userID || !openstack.IsForbidden(err) && !openstack.IsNotFound(err) {
			failures = append(failures, err)
		}
		for _, found := range listed {
			if strings.HasPrefix(found.Name, prefix) && !strings.Contains(inUse, found.ID) {
				failures = append(failures, i.DeleteCredential(ctx, user, found.ID))
			}
		}
	}
	return errors.Join(failures...)
}
