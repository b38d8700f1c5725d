package kube

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/openstackx/pulumi-openstackx/provider/internal/component"
)

// An Identity is what a resource keeps in its state to recognise its cluster, whatever the cluster's address is.
// A field is empty if the user could not read it.
type Identity struct {
	// ClusterID is the UID of the namespace kube-system.
	ClusterID string `pulumi:"clusterId,optional"`
	// NamespaceID is NAME/UID of the component's namespace, for users who are confined to that.
	NamespaceID string `pulumi:"namespaceId,optional"`
}

// A landmark is an object that only one cluster has with this UID.
type landmark struct {
	ref Ref
	uid string
}

var kubeSystem = namespaceRef("kube-system")

func (i Identity) landmarks() []landmark {
	name, uid, _ := strings.Cut(i.NamespaceID, "/")
	return []landmark{{kubeSystem, i.ClusterID}, {namespaceRef(name), uid}}
}

// uid returns "" for an object that does not exist, or that the user may not read.
func (c *Client) uid(ctx context.Context, ref Ref) (uid string, readable bool, err error) {
	found, err := Get[metav1.PartialObjectMetadata](ctx, c, ref)
	switch {
	case apierrors.IsForbidden(err):
		return "", false, nil
	case found == nil:
		return "", true, err
	}
	return string(found.UID), true, nil
}

func (c *Client) identify(ctx context.Context, namespace string) (identity Identity, err error) {
	identity.ClusterID, _, err = c.uid(ctx, kubeSystem)
	if err != nil {
		return identity, err
	}
	uid, _, err := c.uid(ctx, namespaceRef(namespace))
	if uid != "" {
		identity.NamespaceID = namespace + "/" + uid
	}
	return identity, err
}

// errUnrecognised says that the user may read none of the landmarks.
var errUnrecognised = errors.New("cannot tell whether the kubeconfig leads to the cluster that this was deployed in, " +
	"because its user may not read the component's namespace; use the context that deployed it")

// A wrongCluster is an error.
type wrongCluster struct {
	host    string
	missing landmark
}

func (w wrongCluster) Error() string {
	message := fmt.Sprintf("the kubeconfig now points to another cluster than the one this was deployed in: the cluster at %s "+
		"does not have %s with the UID %s. Switch back to that context, or run `pulumi state delete --target-dependents` "+
		"on the component if that cluster is gone", w.host, w.missing.ref, w.missing.uid)
	if w.missing.ref.Resource == "deployments" {
		message += ". If this is the right cluster and the Deployment was deleted by hand, " +
			"run `pulumi refresh --exclude '**:KubernetesRollout::**'` and then `pulumi up`"
	}
	return message
}

// recognise goes by kube-system if it can. Otherwise any landmark will do, since the others may have been made anew.
func (c *Client) recognise(ctx context.Context, landmarks []landmark) error {
	landmarks = slices.DeleteFunc(slices.Clone(landmarks), func(l landmark) bool { return l.uid == "" })
	if len(landmarks) == 0 {
		return nil
	}
	verdict := errUnrecognised
	for _, decisive := range []bool{true, false} {
		for _, l := range landmarks {
			if (l.ref == kubeSystem) != decisive {
				continue
			}
			uid, readable, err := c.uid(ctx, l.ref)
			if err != nil || uid == l.uid {
				return err
			}
			if readable {
				verdict = wrongCluster{c.host, l}
			}
		}
		if !errors.Is(verdict, errUnrecognised) {
			break
		}
	}
	return verdict
}

// confirm is for a deletion, which needs proof.
func (c Connection) confirm(ctx context.Context, landmarks []landmark) error {
	client, err := c.Client()
	if err != nil {
		return err
	}
	return client.recognise(ctx, landmarks)
}

// reopen fails only in a cluster that is known to be another.
func (c Connection) reopen(ctx context.Context, landmarks []landmark) (*Client, error) {
	client, err := c.Client()
	if err == nil {
		err = client.recognise(ctx, landmarks)
	}
	if errors.Is(err, errUnrecognised) {
		err = nil
	}
	return client, err
}

// Open returns a client and the cluster's ID, which a resource keeps in its state as clusterId.
func (c Connection) Open(ctx context.Context) (client *Client, clusterID string, err error) {
	client, err = c.Client()
	if err != nil {
		return nil, "", err
	}
	clusterID, _, err = client.uid(ctx, kubeSystem)
	return client, clusterID, err
}

// Reopen fails if the connection now points to another cluster, where a missing object would not mean a deleted one.
func (c Connection) Reopen(ctx context.Context, clusterID string) (*Client, error) {
	return c.reopen(ctx, Identity{ClusterID: clusterID}.landmarks())
}

// OpenForUpdate accepts another cluster only if the program changed the connection, which [SettingsOf] has checked.
func (c Connection) OpenForUpdate(ctx context.Context, earlier Connection, clusterID string) (*Client, string, error) {
	if c != earlier {
		return c.Open(ctx)
	}
	client, err := c.Reopen(ctx, clusterID)
	return client, clusterID, err
}

// DifferentClusters tells whether two cluster IDs are both known and differ.
func DifferentClusters(a, b string) bool { return a != "" && b != "" && a != b }

// A savedChild has the outputs of a component's child that say where it is.
type savedChild struct {
	ClusterID   any `pulumi:"clusterId"`
	NamespaceID any `pulumi:"namespaceId"`
	Revision    any `pulumi:"revision"`
	Metadata    any `pulumi:"metadata"`
}

func text(value any) string {
	text, _ := value.(string)
	return text
}

func (s savedChild) metadata(field string) string {
	fields, _ := s.Metadata.(map[string]any)
	return text(fields[field])
}

func savedLandmarks(children map[component.ChildKey]savedChild) (landmarks []landmark) {
	var deployment landmark
	for key, child := range children {
		for _, l := range (Identity{text(child.ClusterID), text(child.NamespaceID)}).landmarks() {
			if l.uid != "" && !slices.Contains(landmarks, l) {
				landmarks = append(landmarks, l)
			}
		}
		switch key.Type {
		case "openstackx:index:KubernetesRollout":
			deployment.uid, _, _ = strings.Cut(text(child.Revision), " ")
		case "kubernetes:apps/v1:Deployment":
			deployment.ref = workloadRef(child.metadata("namespace"), "deployments/"+child.metadata("name"))
		}
	}
	if deployment.uid != "" && deployment.ref.Name != "" {
		landmarks = append(landmarks, deployment)
	}
	return landmarks
}

// LookContext is for a plan's look at the cluster. A preview gives up soon, since the same run may create the cluster.
func LookContext(c *component.Context) (context.Context, context.CancelFunc) {
	if c.DryRun() {
		return context.WithTimeout(c.Context.Context(), 20*time.Second)
	}
	return context.WithCancel(c.Context.Context())
}

// checkCluster refuses another cluster even if the program's settings have changed: the SDKs fill them from KUBECONFIG,
// and programs read them from ~/.kube/config.
func (s Settings) checkCluster(c *component.Context) error {
	children, err := component.SavedChildren[savedChild](c)
	landmarks := savedLandmarks(children)
	if err != nil || len(landmarks) == 0 || s.Kubeconfig.Unknown {
		return err
	}
	ctx, cancel := LookContext(c)
	defer cancel()
	client, err := s.Client()
	if err == nil {
		err = client.recognise(ctx, landmarks)
	}
	if _, wrong := errors.AsType[wrongCluster](err); wrong {
		return s.checkMove(ctx, client, err)
	}
	if err != nil && c.DryRun() {
		c.Warnf("cannot check yet that this is the cluster that the component is deployed in: %s", err)
		return nil
	}
	return err
}

// checkMove takes the cluster's own ID as the confirmation, so that one that is left in place admits no third cluster.
func (s Settings) checkMove(ctx context.Context, client *Client, refusal error) error {
	clusterID, _, err := client.uid(ctx, kubeSystem)
	switch {
	case err != nil || clusterID == "":
		return refusal
	case clusterID == s.Identifier.V:
		return nil
	}
	return fmt.Errorf("%w. To move the component to this cluster, set the Kubernetes provider's clusterIdentifier to %s", refusal, clusterID)
}
