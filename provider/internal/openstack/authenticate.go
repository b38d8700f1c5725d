package openstack

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/gophercloud/gophercloud/v2"
	"github.com/gophercloud/gophercloud/v2/openstack"

	"github.com/openstackx/pulumi-openstackx/provider/internal/fetch"
	"github.com/openstackx/pulumi-openstackx/provider/internal/fetch/retry"
)

var (
	policy = retry.Default
	// A cloud that does not answer at all, as without its VPN, should be reported sooner than a slow listing.
	authTimeout, authDeadline = 30 * time.Second, 2 * time.Minute
)

// renewalMargin is how long before its end a token is renewed. An upload that meets a 401 has to start again.
const renewalMargin = 5 * time.Minute

// An authError hides its cause's status, so that a 404 or 403 from Keystone is never taken for a resource's.
type authError struct {
	text                string
	rejected, transient bool
}

func (e *authError) Error() string { return e.text }

func (s Settings) authenticate(ctx context.Context) (*Session, error) {
	login, err := s.Resolve()
	if err != nil {
		return nil, err
	}
	session, err := login.authenticate(ctx)
	if err != nil {
		return nil, err
	}
	if err := session.checkAgainst(s); err != nil {
		return nil, err
	}
	return session, nil
}

func (l *Login) authenticate(ctx context.Context) (*Session, error) {
	client, err := openstack.NewClient(l.Auth.IdentityEndpoint)
	if err != nil {
		return nil, fmt.Errorf("authUrl: %w", fetch.Cause(err))
	}
	connections, err := l.connections()
	if err != nil {
		return nil, err
	}
	client.UserAgent.Prepend("pulumi-openstackx")

	// gophercloud keeps a copy of this client for renewing the token.
	authPolicy := policy
	authPolicy.Timeout = authTimeout
	client.HTTPClient = l.httpClient(connections, authPolicy)
	err = l.askKeystone(ctx, func(ctx context.Context) error { return openstack.Authenticate(ctx, client, l.Auth) })
	if err != nil {
		return nil, err
	}
	client.HTTPClient = l.httpClient(gatewayGuard{connections}, policy)
	l.keepTokenFresh(client)

	token, err := l.tokenOf(client)
	if err != nil {
		return nil, err
	}
	return &Session{Login: l, Token: token, Region: l.Region, StockRegion: l.Region, client: client}, nil
}

func (l *Login) askKeystone(ctx context.Context, ask func(context.Context) error) error {
	bounded := retry.Repeatable(ctx)
	if l.MaxRetries == nil || *l.MaxRetries <= policy.Retries {
		var cancel context.CancelFunc
		bounded, cancel = context.WithTimeout(bounded, authDeadline)
		defer cancel()
	}
	switch err := ask(bounded); {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	case bounded.Err() != nil:
		return l.explainFailure(fmt.Errorf("%w (%s)", retry.ErrStalled, authDeadline))
	default:
		return l.explainFailure(err)
	}
}

func (l *Login) keepTokenFresh(client *gophercloud.ProviderClient) {
	renew := client.ReauthFunc
	if renew == nil {
		return
	}
	// The margin is smaller for a short-lived token, or else every request would renew it.
	client.ReauthBeforeTokenExpiration = max(0, min(renewalMargin, time.Until(client.TokenExpiry())/4))
	// gophercloud runs one renewal at a time.
	var failure *authError
	client.ReauthFunc = func(ctx context.Context) error {
		if failure != nil && failure.rejected {
			return failure // asking again for each request would lock the account
		}
		err := l.askKeystone(ctx, renew)
		errors.As(err, &failure)
		return err
	}
}

func (l *Login) tokenOf(client *gophercloud.ProviderClient) (*Token, error) {
	token := &Token{}
	result, ok := client.GetAuthResult().(interface{ ExtractInto(any) error })
	if !ok || result.ExtractInto(token) != nil || token.User.ID == "" {
		return nil, fmt.Errorf("%s did not respond as Keystone's v3 API does; check the auth URL in %s",
			fetch.Redact(l.Auth.IdentityEndpoint), l.origin)
	}
	if len(token.Catalog) == 0 && token.Project.ID == "" {
		return nil, fmt.Errorf("the credentials name no project; add its name or ID to %s", l.origin)
	}
	return token, nil
}

func (l *Login) explainFailure(err error) *authError {
	keystone := "Keystone at " + fetch.Redact(l.Auth.IdentityEndpoint)
	failure := &authError{rejected: true}
	switch status := Status(err); {
	case l.Auth.TokenID != "" && (status == http.StatusUnauthorized || status == http.StatusNotFound):
		failure.text = fmt.Sprintf("%s rejected the token, which has expired or is not for this project; "+
			"renew it in %s, or remove it there: a token is used instead of any password", keystone, l.origin)
	case status == http.StatusUnauthorized:
		failure.text = fmt.Sprintf("%s rejected the credentials%s; check the user, secret, project and domain in %s%s",
			keystone, particularReason(err), l.origin, l.authTypeAdvice())
	default:
		failure = &authError{transient: retry.Transient(err)}
		suspects := "the auth URL"
		if failure.transient {
			suspects = "the network, and the auth URL"
		}
		failure.text = fmt.Sprintf("cannot authenticate with %s: %s; check %s in %s", keystone, causeOf(err), suspects, l.origin)
	}
	return failure
}

// particularReason is Keystone's, such as an expired password, unless it is the one that it gives for every failure.
func particularReason(err error) string {
	reason := responseIn(err).Reason
	if reason == "" || reason == "The request you have made requires authentication" {
		return ""
	}
	return " (" + reason + ")"
}
