package orc

import (
	"context"
	"crypto/rand"
	"encoding/hex"
	"strings"

	"github.com/openstackx/pulumi-openstackx/provider/internal/catalog/orc"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component/input"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component/remember"
	"github.com/openstackx/pulumi-openstackx/provider/internal/kube"
)

// planCluster compares the inputs with what the cluster and the state have.
func (p *plan) planCluster(c *component.Context) {
	p.checkRetained(c)
	if p.installer != nil {
		p.inCluster(c, p.checkInstallation)
	}
	random := make([]byte, 16)
	_, _ = rand.Read(random) // it never fails
	p.instance = remember.Once(c, remember.Decision[string]{
		Name: "instance", Key: input.Of(remember.Key{}), Fresh: input.Of(hex.EncodeToString(random)), Random: true,
	})
	if p.SecretName != "" && p.Namespace.Known() && c.Problems.Len() == 0 {
		p.inCluster(c, p.checkSecretName)
	}
}

// inCluster runs a check, which a preview may have to do without.
func (p *plan) inCluster(c *component.Context, check func(context.Context, *component.Context, *kube.Client) error) {
	if p.settings.Kubeconfig.Unknown {
		return
	}
	ctx, cancel := kube.LookContext(c)
	defer cancel()
	client, err := p.settings.Client()
	if err == nil {
		err = check(ctx, c, client)
	}
	if err != nil && c.DryRun() {
		c.Warnf("cannot check yet what the cluster has of ORC: %s", err)
		return
	}
	c.Problems.Add("", err)
}

func (p *plan) checkInstallation(ctx context.Context, c *component.Context, client *kube.Client) error {
	installation, installed := p.own(c, "OrcInstallation", "installation")
	// The field manager is saved before the first object is created.
	manager, _ := p.own(c, "Memory", "field-manager")
	begun := installed || manager.Value != nil && manager.Value != ""
	for child := range p.saved {
		begun = begun || strings.HasSuffix(child.Type, ":CustomResourceDefinition")
	}
	if !begun {
		found, err := kube.Get[struct{}](ctx, client, orc.CRDRef(orc.FlavorCRD))
		if err != nil {
			return err
		}
		if found != nil {
			c.Problems.Addf("install", "the cluster already has ORC, and can have only one; set `install: false` to use it. "+
				"If this component was renamed, give it an alias")
		}
	}
	for _, entry := range p.installer.Stages[0] {
		_, saved := p.saved[component.ChildKey{Type: "kubernetes:core/v1:Namespace", Name: c.Child(entry.Key)}]
		if saved || entry.Object["kind"] != "Namespace" {
			continue
		}
		found, err := kube.Get[struct{}](ctx, client, kube.Ref{APIVersion: "v1", Resource: "namespaces", Name: entry.Name()})
		if err != nil {
			return err
		}
		if found != nil {
			p.foreignNamespaces = append(p.foreignNamespaces, entry.Key)
		}
	}
	// Before the controller is downgraded. OrcInstallation checks again before the CRDs are deleted.
	objects, err := orc.NewController(ctx, client).Objects(ctx, dropped(savedResources(installation), p.installer.Resources))
	if len(objects) > 0 {
		c.Problems.Add("version", orc.StillHas(objects))
	}
	return err
}

func (p *plan) checkSecretName(ctx context.Context, c *component.Context, client *kube.Client) error {
	wanted := credentialsState{SecretName: p.SecretName}
	wanted.FixedName, wanted.Namespace, wanted.Instance = p.SecretName, p.Namespace.V, p.instance.V
	if saved, _ := p.own(c, "OrcCredentials", "credentials"); saved.SecretName == p.SecretName && saved.Namespace == p.Namespace.V {
		return nil
	}
	secret, err := orc.NewController(ctx, client).GetCredentials(ctx, wanted.ref())
	c.Problems.Add("secretName", wanted.checkOwn(secret))
	return err
}

// checkRetained refuses what would leave a valid credential behind, in a Secret that nothing manages.
func (p *plan) checkRetained(c *component.Context) {
	saved, exists := p.own(c, "OrcCredentials", "credentials")
	fixedName, _ := saved.FixedName.(string)
	renamed := p.SecretName != fixedName && p.SecretName != saved.SecretName
	if exists && (renamed || p.Namespace.Known() && saved.Namespace != p.Namespace.V) {
		c.RefuseRetainOnDelete("the Secret that a new namespace or secretName replaces would keep its credentials")
	}
}
