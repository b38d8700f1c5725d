package orc

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"path"
	"regexp"
	"strings"
	"sync"
	"time"

	"go.yaml.in/yaml/v3"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/openstackx/pulumi-openstackx/provider/internal/catalog"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component/problem"
	"github.com/openstackx/pulumi-openstackx/provider/internal/fetch"
	"github.com/openstackx/pulumi-openstackx/provider/internal/kube"
)

// The keys that ORC reads from a Secret.
const (
	cloudsKey = "clouds.yaml"
	caCertKey = "cacert"
)

// Credentials are the content of ORC's Secret.
type Credentials struct {
	CloudsYaml, CACert string
	// Instance labels it as one OrcBootstrap's.
	Instance string
	// Holder tells the resource that wrote it from one that is being replaced under the same name.
	Holder string
}

type secret struct {
	Metadata metav1.ObjectMeta
	Data     map[string][]byte
}

// NewSecretName ends in a random part, so that neither a replacement nor a renamed stack's successor meets an earlier Secret.
func NewSecretName(owner string) string {
	return kube.ObjectName(path.Base(owner), owner) + "-" + strings.ToLower(rand.Text()[:6])
}

var generatedName = regexp.MustCompile(`[0-9a-f]{12}-[a-z2-7]{6}$`)

// UniqueName returns a name that stands for one OrcBootstrap's Secret in any cluster.
func UniqueName(ref catalog.OrcCredentialsRef, instance string) string {
	if generatedName.MatchString(ref.SecretName) {
		return ref.SecretName
	}
	return kube.ObjectName(ref.SecretName, ref.Namespace, instance)
}

// trialName is that of the copy with which new credentials are tried. It has no random part, so that a run finds
// what a killed one left.
func trialName(secretName string) string {
	if generatedName.MatchString(secretName) {
		return secretName[:strings.LastIndex(secretName, "-")] + checkSuffix
	}
	return kube.ObjectName(secretName) + checkSuffix
}

func secretRef(namespace, name string) kube.Ref {
	return kube.Ref{APIVersion: "v1", Resource: "secrets", Namespace: namespace, Name: name}
}

// GetCredentials returns nil if the Secret does not exist.
func (c *Controller) GetCredentials(ctx context.Context, ref catalog.OrcCredentialsRef) (*Credentials, error) {
	found, err := kube.Get[secret](ctx, c.client, secretRef(ref.Namespace, ref.SecretName))
	if found == nil {
		return nil, err
	}
	return &Credentials{
		CloudsYaml: string(found.Data[cloudsKey]), CACert: string(found.Data[caCertKey]),
		Instance: found.Metadata.Labels[instanceLabel], Holder: found.Metadata.Annotations[holderAnnotation],
	}, nil
}

// concealCredentials takes the passwords of an object's Secret out of what ORC reports. It quotes whole responses,
// and a gateway's error page may quote the request.
func (c *Controller) concealCredentials(ctx context.Context, o object, live *liveObject) {
	var secrets fetch.Secrets
	load := sync.OnceFunc(func() {
		found, _ := c.GetCredentials(ctx, o.Credentials) // a catalog's user may not be allowed to read it
		var file struct {
			Clouds map[string]struct{ Auth map[string]any }
		}
		_ = yaml.Unmarshal([]byte(cmp.Or(found, &Credentials{}).CloudsYaml), &file) // ORC has sent nothing of a broken one
		for _, key := range []string{"password", "application_credential_secret", "token"} {
			value, _ := file.Clouds[o.Credentials.CloudName].Auth[key].(string)
			inJSON, _ := json.Marshal(value)
			secrets.Add(value)
			secrets.Add(string(inJSON[1 : len(inJSON)-1]))
		}
	})
	for i, condition := range live.Status.Conditions {
		if quotesResponse.MatchString(condition.Message) {
			load()
			live.Status.Conditions[i].Message = secrets.Conceal(condition.Message)
		}
	}
}

// ReserveCredentials creates the Secret empty. If the run is killed later, [Controller.StrayCredentials] finds its name.
func (c *Controller) ReserveCredentials(ctx context.Context, ref catalog.OrcCredentialsRef, instance, holder string) error {
	if err := c.client.EnsureNamespace(ctx, ref.Namespace); err != nil {
		return err
	}
	return c.applySecret(ctx, secretRef(ref.Namespace, ref.SecretName), Credentials{Instance: instance, Holder: holder}, roleCheck)
}

// StrayCredentials returns the instance's other Secrets in ref's namespace that no object uses.
func (c *Controller) StrayCredentials(
	ctx context.Context, ref catalog.OrcCredentialsRef, instance string,
) (strays []catalog.OrcCredentialsRef, err error) {
	secrets, err := kube.List[secret](ctx, c.client, secretRef(ref.Namespace, ""), instanceLabel+"="+instance)
	if apierrors.IsForbidden(err) {
		return nil, nil
	}
	for _, found := range secrets {
		other := catalog.OrcCredentialsRef{Namespace: ref.Namespace, SecretName: found.Metadata.Name}
		if other.SecretName == ref.SecretName {
			continue
		}
		users, err := c.usersOf(ctx, other)
		if err != nil {
			return nil, err
		}
		if len(users) == 0 {
			strays = append(strays, other)
		}
	}
	return strays, err
}

// PutCredentials writes the Secret in place, so that every object that names it has the new credentials at once.
// ORC must first have authenticated with a copy of them: bad credentials never overwrite good ones.
func (c *Controller) PutCredentials(ctx context.Context, ref catalog.OrcCredentialsRef, credentials Credentials) error {
	if err := c.client.EnsureNamespace(ctx, ref.Namespace); err != nil {
		return err
	}
	if err := c.tryCredentials(ctx, ref, credentials); err != nil {
		return err
	}
	return c.applySecret(ctx, secretRef(ref.Namespace, ref.SecretName), credentials, roleCredentials)
}

func (c *Controller) tryCredentials(ctx context.Context, ref catalog.OrcCredentialsRef, credentials Credentials) (err error) {
	ref.SecretName = trialName(ref.SecretName)
	trial := secretRef(ref.Namespace, ref.SecretName)
	credentials.Instance = ""
	defer func() {
		err = cmp.Or(err, cleaningUp(ctx, func(ctx context.Context) error { return c.deleteSecret(ctx, trial) }))
	}()
	if err := c.applySecret(ctx, trial, credentials, roleCheck); err != nil {
		return err
	}
	probe := object{Kind: catalog.Flavor, Name: strings.TrimSuffix(ref.SecretName, checkSuffix), Credentials: ref}
	_, err = c.lookUp(ctx, probe, fields{"name": "openstackx-sign-in-check"})
	return err
}

func (c *Controller) applySecret(ctx context.Context, ref kube.Ref, credentials Credentials, role string) error {
	data := map[string][]byte{cloudsKey: []byte(credentials.CloudsYaml)}
	if credentials.CACert != "" {
		data[caCertKey] = []byte(credentials.CACert)
	}
	labels := fields{managedByLabel: "openstackx", roleLabel: role}
	if credentials.Instance != "" {
		labels[instanceLabel] = credentials.Instance
	}
	metadata := fields{"name": ref.Name, "labels": labels}
	if credentials.Holder != "" {
		metadata["annotations"] = fields{holderAnnotation: credentials.Holder}
	}
	return c.client.Apply(ctx, ref, fields{"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "data": data})
}

// usersOf names the objects that use a Secret or its trial copy.
func (c *Controller) usersOf(ctx context.Context, ref catalog.OrcCredentialsRef) ([]string, error) {
	resources, err := c.client.Resources(ctx, apiVersion)
	if err != nil {
		return nil, err
	}
	var collections []kube.Ref
	for _, resource := range resources {
		collections = append(collections, kube.Ref{APIVersion: apiVersion, Resource: resource, Namespace: ref.Namespace})
	}
	// ORC's finalizer still protects the Secret from kinds that this user may not list.
	return c.remaining(ctx, collections, apierrors.IsForbidden, func(live *liveObject) bool {
		name := live.Spec.CloudCredentialsRef.SecretName
		return name == ref.SecretName || name == trialName(ref.SecretName)
	})
}

// RemoveCredentials deletes the Secret, unless ORC objects still use it: ORC must authenticate even to delete them.
func (c *Controller) RemoveCredentials(ctx context.Context, ref catalog.OrcCredentialsRef) error {
	actual, trial := secretRef(ref.Namespace, ref.SecretName), secretRef(ref.Namespace, trialName(ref.SecretName))
	users, err := c.usersOf(ctx, ref)
	if err != nil {
		return err
	}
	if len(users) > 0 {
		return fmt.Errorf("the credentials in %s are still used by %s; delete those objects, or give them other credentials, "+
			"and run this again", actual, problem.Choice(users))
	}
	return cmp.Or(c.deleteSecret(ctx, trial), c.deleteSecret(ctx, actual))
}

func (c *Controller) deleteSecret(ctx context.Context, ref kube.Ref) error {
	if err := c.client.Delete(ctx, ref); err != nil {
		return err
	}
	start := time.Now()
	return c.poll(ctx, func(ctx context.Context) (bool, error) {
		found, err := kube.Get[secret](ctx, c.client, ref)
		if found != nil && time.Since(start) > c.timeouts.silent {
			err = fmt.Errorf("the deletion of %s is blocked by the finalizers %s; check that ORC's controller is running, "+
				"and that no object still refers to the Secret", ref, strings.Join(found.Metadata.Finalizers, ", "))
		}
		return found == nil, err
	})
}
