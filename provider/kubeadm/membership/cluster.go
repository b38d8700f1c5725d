// Package membership waits for nodes to join a kubeadm cluster and removes them, using only its API.
package membership

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"

	"github.com/openstackx/pulumi-openstackx/provider/internal/fetch/retry"
	"github.com/openstackx/pulumi-openstackx/provider/internal/kube"
	"github.com/openstackx/pulumi-openstackx/provider/kubeadm/pki"
)

const (
	controlPlaneLabel = "node-role.kubernetes.io/control-plane"

	requestTimeout = 20 * time.Second
	pollInterval   = 2 * time.Second
	// ownLifetime is that of the certificates made for one operation, which never leave the process.
	ownLifetime = 7 * 24 * time.Hour
)

// Access is how to reach a cluster. It has the CAs, because a certificate would expire in the stack's state.
type Access struct {
	URL string
	// Etcd is needed only to remove a control-plane node.
	Kubernetes, Etcd pki.Pair
	// Progress is told each new reason to wait. It may be nil.
	Progress func(string)
}

// A Cluster is an open [Access].
type Cluster struct {
	Access
	config *rest.Config
	api    *kube.Client
}

// Open returns a client for an administrator. It sends nothing yet.
func (a Access) Open() (*Cluster, error) {
	admin, err := a.Kubernetes.Issue("openstackx", pki.AdminGroup, time.Now(), ownLifetime)
	if err != nil {
		return nil, err
	}
	config := &rest.Config{Host: a.URL, TLSClientConfig: rest.TLSClientConfig{
		ServerName: pki.ServerName, CAData: []byte(a.Kubernetes.Public),
		CertData: []byte(admin.Public), KeyData: []byte(admin.Private),
		// A connection to a node that has lost the address must end with its request, which HTTP/2 would reuse.
		NextProtos: []string{"http/1.1"},
	}}
	api, err := kube.NewClient(config, retry.Policy{Timeout: requestTimeout})
	return &Cluster{a, config, api}, err
}

// Version returns the API server's version, such as v1.34.3.
func (c *Cluster) Version(ctx context.Context) (string, error) { return c.api.Version(ctx) }

// A permanent error ends a wait.
type permanent struct{ error }

// until repeats attempt until it succeeds, fails permanently or ctx ends, and returns the last error.
// Any other error may be transient: the API is away for a while whenever its address moves.
func (c *Cluster) until(ctx context.Context, attempt func() error) error {
	var last error
	err := wait.PollUntilContextCancel(ctx, pollInterval, true, func(context.Context) (bool, error) {
		err := attempt()
		if err == nil || errors.As(err, &permanent{}) || errors.As(err, &LocalDataError{}) {
			last = err
			return true, nil
		}
		if ctx.Err() != nil && last != nil {
			return false, nil // the attempt was only cut short, which says less than the one before
		}
		if c.Progress != nil && (last == nil || last.Error() != err.Error()) {
			c.Progress(err.Error())
		}
		last = err
		return false, nil
	})
	return cmp.Or(last, err)
}

type condition struct {
	Type, Status, Message string
	LastHeartbeatTime     time.Time
}

func isReady(c condition) bool { return c.Type == "Ready" }

type node struct {
	Metadata struct {
		Name, ResourceVersion string
		Labels                map[string]string
	}
	Spec   struct{ Taints []map[string]any }
	Status struct {
		Conditions []condition
		NodeInfo   struct{ SystemUUID string }
	}
}

func nodeRef(name string) kube.Ref {
	return kube.Ref{APIVersion: "v1", Resource: "nodes", Name: name}
}

func (c *Cluster) node(ctx context.Context, name string) (*node, error) {
	found, err := kube.Get[node](ctx, c.api, nodeRef(name))
	if err != nil {
		return nil, fmt.Errorf("reading the node: %w", err)
	}
	return found, nil
}

// ready returns the condition of that name, whose status is Unknown once the kubelet is silent.
func (n *node) ready() condition {
	if i := slices.IndexFunc(n.Status.Conditions, isReady); i >= 0 {
		return n.Status.Conditions[i]
	}
	return condition{Status: "Unknown", Message: "its kubelet has not reported"}
}
