package orc

import (
	"context"
	"strings"
	"time"

	p "github.com/pulumi/pulumi-go-provider"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/openstackx/pulumi-openstackx/provider/internal/catalog"
	"github.com/openstackx/pulumi-openstackx/provider/internal/kube"
)

// apiVersion is that of all ORC objects.
const apiVersion = "openstack.k-orc.cloud/v1alpha1"

const (
	managedByLabel = "app.kubernetes.io/managed-by"
	// roleLabel tells Secrets with credentials from the short-lived objects and Secrets of checks.
	roleLabel       = "openstackx/role"
	roleCredentials = "credentials"
	roleCheck       = "check"
	// instanceLabel tells an OrcBootstrap's Secrets from those of a renamed stack that once had its name.
	instanceLabel    = "openstackx/instance"
	holderAnnotation = "openstackx/holder"
)

// A Controller is the ORC of one cluster, reached through the Kubernetes API. What it needs to know of the cloud, it
// asks ORC, which sees it with its own credentials and network.
type Controller struct {
	client   *kube.Client
	timeouts timeouts
	// status is told what ORC reports while it works.
	status func(string)
}

// timeouts say how long ORC may stay in a state before that counts as failure. ORC itself retries for ever.
type timeouts struct {
	// permanent is for errors that a retry will not fix. It only outlasts a message from before the cause was fixed.
	permanent time.Duration
	// transient is for other errors, silent for no reaction, and total for everything.
	transient, silent, total time.Duration
	// poll is the longest pause between two requests.
	poll time.Duration
}

// NewController reports ORC's progress on the resource's status line. Its timeouts leave room for the largest images.
func NewController(ctx context.Context, client *kube.Client) *Controller {
	return &Controller{client: client, status: p.GetLogger(ctx).InfoStatus, timeouts: timeouts{
		permanent: 5 * time.Second, transient: time.Minute, silent: 2 * time.Minute, total: 6 * time.Hour, poll: 2 * time.Second,
	}}
}

// An object is a flavor or image that ORC should manage.
type object struct {
	Kind, Name  string
	Credentials catalog.OrcCredentialsRef
	// Resource is spec.resource.
	Resource map[string]any
	// Retain leaves it in OpenStack when the object goes.
	Retain          bool
	AllowUnverified bool
	Seen            Sighting
}

func (o object) ref() kube.Ref {
	resource := strings.ToLower(o.Kind) + "s"
	return kube.Ref{APIVersion: apiVersion, Resource: resource, Namespace: o.Credentials.Namespace, Name: o.Name}
}

func (o object) String() string { return strings.ToLower(o.Kind) + ` "` + o.cloudName() + `"` }

// cloudName is the name in OpenStack.
func (o object) cloudName() string {
	name, _ := o.Resource["name"].(string)
	return name
}

type fields = map[string]any

func (o object) manifest(spec fields, role string) fields {
	labels := fields{managedByLabel: "openstackx"}
	if role != "" {
		labels[roleLabel] = role
	}
	spec["cloudCredentialsRef"] = fields{"secretName": o.Credentials.SecretName, "cloudName": o.Credentials.CloudName}
	return fields{"apiVersion": apiVersion, "kind": o.Kind, "metadata": fields{"name": o.Name, "labels": labels}, "spec": spec}
}

func (o object) managedSpec() fields {
	return fields{"managementPolicy": "managed", "resource": o.Resource, "managedOptions": managedOptions(o.Retain)}
}

func managedOptions(retain bool) fields {
	if retain {
		return fields{"onDelete": "detach"}
	}
	return fields{"onDelete": "delete"}
}

// A liveObject is an ORC object of any kind, as the cluster has it.
type liveObject struct {
	Kind     string
	Metadata metav1.ObjectMeta
	Spec     struct {
		ManagementPolicy    string
		ManagedOptions      struct{ OnDelete string }
		CloudCredentialsRef struct{ SecretName, CloudName string }
		Resource            map[string]any
	}
	Status struct {
		ID         string
		Resource   map[string]any
		Conditions []condition
	}
}

// retains tells whether deleting the object leaves OpenStack alone.
func (l *liveObject) retains() bool {
	return l.Spec.ManagementPolicy == "unmanaged" || l.Spec.ManagedOptions.OnDelete == "detach"
}

func (l *liveObject) terminating() bool { return l.Metadata.DeletionTimestamp != nil }

func (l *liveObject) String() string {
	return l.Kind + " " + l.Metadata.Namespace + "/" + l.Metadata.Name
}

type condition struct {
	Type, Status, Reason, Message string
	ObservedGeneration            int64
}

// condition is empty until ORC has seen the current spec.
func (l *liveObject) condition(kind string) condition {
	for _, c := range l.Status.Conditions {
		if c.Type == kind && c.ObservedGeneration == l.Metadata.Generation {
			return c
		}
	}
	return condition{}
}

// reports tells whether ORC's current message has the text.
func (l *liveObject) reports(text string) bool {
	return strings.Contains(l.condition("Progressing").Message, text)
}

func (l *liveObject) available() bool { return l.condition("Available").Status == "True" }

// settled needs both conditions: an image whose update failed is still available.
func (l *liveObject) settled() bool {
	progressing := l.condition("Progressing")
	return l.available() && progressing.Status == "False" && progressing.Reason == "Success"
}

// failed tells whether ORC has stopped trying, which lasts until the spec changes.
func (l *liveObject) failed() bool {
	progressing := l.condition("Progressing")
	return progressing.Status == "False" && progressing.Reason != "Success"
}

// get returns nil if the object does not exist.
func (c *Controller) get(ctx context.Context, o object) (*liveObject, error) {
	return kube.Get[liveObject](ctx, c.client, o.ref())
}
