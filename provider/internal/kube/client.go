package kube

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"github.com/openstackx/pulumi-openstackx/provider/internal/fetch/retry"
)

const maxResponseBytes = 256 << 20

// A Client calls one cluster's API server and retries transient failures. Test its errors with package apierrors.
type Client struct {
	host    string
	rest    rest.Interface
	dynamic dynamic.Interface
}

// NewClient returns a client that retries according to the policy.
func NewClient(config *rest.Config, policy retry.Policy) (*Client, error) {
	config = dynamic.ConfigFor(config)
	config.UserAgent = "pulumi-openstackx"
	config.WarningHandler = rest.NoWarnings{}
	config.QPS = -1 // no client-side rate limit
	transport, err := rest.TransportFor(config)
	if err != nil {
		return nil, fmt.Errorf("cannot use the kubeconfig: %w", err)
	}
	client, err := rest.UnversionedRESTClientForConfigAndClient(config, &http.Client{
		Transport: &retry.Transport{Next: transport, Policy: policy, Limit: maxResponseBytes},
		// The transport would send the credentials to whichever host a redirect names.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	})
	if err != nil {
		return nil, fmt.Errorf("cannot use the kubeconfig: %w", err)
	}
	once := withoutRetries{client}
	return &Client{host: client.Get().URL().Host, rest: once, dynamic: dynamic.New(once)}, nil
}

// withoutRetries turns off client-go's own retries, which would multiply those of the transport.
type withoutRetries struct{ rest.Interface }

func (w withoutRetries) Get() *rest.Request    { return w.Interface.Get().MaxRetries(0) }
func (w withoutRetries) Post() *rest.Request   { return w.Interface.Post().MaxRetries(0) }
func (w withoutRetries) Delete() *rest.Request { return w.Interface.Delete().MaxRetries(0) }
func (w withoutRetries) Patch(kind types.PatchType) *rest.Request {
	return w.Interface.Patch(kind).MaxRetries(0)
}

// call sends a request that is safe to repeat, and names the cluster and the object in its error.
func (c *Client) call(ctx context.Context, ref Ref, send func(context.Context) error) error {
	ctx = retry.Repeatable(ctx)
	err := send(ctx)
	if apierrors.IsUnauthorized(err) {
		// The 401 has made the kubeconfig's credential plugin fetch a new token.
		err = send(ctx)
	}
	if err == nil {
		return nil
	}
	subject := cmp.Or(ref.String(), ref.APIVersion)
	return fmt.Errorf("the Kubernetes API at %s, %s: %w", c.host, subject, c.explain(ctx, ref, err))
}

// explain rewords an error of client-go. It keeps a gateway's 404 from passing for "the object does not exist".
func (c *Client) explain(ctx context.Context, ref Ref, err error) error {
	if network, ok := errors.AsType[*url.Error](err); ok {
		return network.Err
	}
	refusal, ok := errors.AsType[*apierrors.StatusError](err)
	if !ok {
		return err
	}
	status := refusal.Status()
	if apierrors.IsUnexpectedServerError(err) {
		// The body is not a Status object, so it may be a proxy's error page.
		status.Message = http.StatusText(int(status.Code))
		if status.Code == http.StatusNotFound {
			if !c.lacksGroup(ctx, ref.APIVersion) {
				return errors.New("got a 404 that may come from a proxy; check the server URL in the kubeconfig")
			}
			status.Message = "the cluster does not serve " + ref.APIVersion
		}
	}
	status.Message += fmt.Sprintf(" (%d)", status.Code)
	if status.Code == http.StatusUnauthorized {
		status.Message += "; renew the kubeconfig's credentials, and pass --run-program to refresh or destroy"
	}
	return &apierrors.StatusError{ErrStatus: status}
}

// lacksGroup asks the API server whether an API group is missing, since its 404 for one looks just like a gateway's.
func (c *Client) lacksGroup(ctx context.Context, apiVersion string) bool {
	name, _, grouped := strings.Cut(apiVersion, "/")
	if !grouped {
		return false
	}
	groups, err := c.Groups(ctx)
	return err == nil && groups[name] == nil
}

// Groups maps the API groups to the versions that the cluster serves, such as apps/v1.
func (c *Client) Groups(ctx context.Context) (map[string][]string, error) {
	var list metav1.APIGroupList
	body, err := c.rest.Get().AbsPath("apis").DoRaw(ctx)
	if err != nil || json.Unmarshal(body, &list) != nil || list.Kind != "APIGroupList" {
		return nil, cmp.Or(err, errors.New("the response is not a list of API groups"))
	}
	groups := map[string][]string{"": {"v1"}}
	for _, group := range list.Groups {
		groups[group.Name] = []string{}
		for _, version := range group.Versions {
			groups[group.Name] = append(groups[group.Name], version.GroupVersion)
		}
	}
	return groups, nil
}

// read sends a GET for something that is not an object, such as a log.
func (c *Client) read(ctx context.Context, ref Ref, request *rest.Request) (body []byte, err error) {
	err = c.call(ctx, ref, func(ctx context.Context) error {
		result := request.Do(ctx)
		body, _ = result.Raw()
		return result.Error()
	})
	return body, err
}

func ignoreNotFound(err error) error {
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}
