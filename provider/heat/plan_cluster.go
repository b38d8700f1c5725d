package heat

import (
	"context"

	apimeta "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/openstackx/pulumi-openstackx/provider/internal/component"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component/problem"
	"github.com/openstackx/pulumi-openstackx/provider/internal/kube"
)

// planCluster refuses another Heat's objects before anything is created. pulumi-kubernetes would at best stop halfway,
// and before version 4.29 it would take them over.
func (p *plan) planCluster(c *component.Context) {
	var err error
	p.connection, err = kube.SettingsOf(c)
	c.Problems.Add("", err)
	if c.Problems.Len() > 0 || p.connection.Kubeconfig.Unknown || !p.Namespace.Known() || !p.ownerID.Known() && !p.isNew {
		return
	}
	err = p.checkNamesAreFree(c.Context.Context(), c.Problems)
	if err != nil && c.DryRun() {
		// The same run may create the cluster.
		c.Warnf("cannot check yet whether Heat's object names are already in use: %s", err)
		return
	}
	c.Problems.Add("", err)
}

func (p *plan) checkNamesAreFree(ctx context.Context, problems *problem.List) error {
	client, err := p.connection.Client()
	if err != nil {
		return err
	}
	for _, ref := range p.fixedNames() {
		found, err := kube.Get[apimeta.PartialObjectMetadata](ctx, client, ref)
		if err != nil {
			return err
		}
		if found != nil && (p.isNew || found.Annotations[kube.OwnerAnnotation] != p.ownerID.V) {
			problems.Addf("name", "%s %s", ref, kube.ErrNotOwned)
		}
	}
	return nil
}

// fixedNames lists the objects whose names someone else could be using.
func (p *plan) fixedNames() (refs []kube.Ref) {
	add := func(apiVersion string, roles []string, resources ...string) {
		for _, resource := range resources {
			for _, role := range roles {
				ref := kube.Ref{APIVersion: apiVersion, Resource: resource, Namespace: p.Namespace.V, Name: p.objectName(role)}
				refs = append(refs, ref)
			}
		}
	}
	apis := []string{"api", "cfn"}
	add("apps/v1", apis, "deployments")
	add("apps/v1", []string{"engine"}, "statefulsets")
	add("v1", []string{"api", "cfn", "engine"}, "services")
	add("batch/v1", []string{"db-sync", "check"}, "jobs")
	for _, w := range p.workloads() {
		if kube.HasBudget(w.Replicas) {
			add("policy/v1", []string{w.role}, "poddisruptionbudgets")
		}
	}
	if p.PurgeAfterDays.Set {
		add("batch/v1", []string{"purge"}, "cronjobs")
	}
	if p.Mariadb != nil {
		add("v1", []string{"database"}, "secrets")
		add(mariadbAPI, []string{"database"}, "databases", "users", "grants")
	}
	if p.Rabbitmq != nil {
		add("v1", []string{"broker"}, "secrets")
		add(rabbitmqAPI, []string{"broker"}, "vhosts", "users", "permissions")
	}
	if p.Ingress != nil {
		add("networking.k8s.io/v1", apis, "ingresses")
		if p.Ingress.hasIssuer() {
			add(certManagerAPI, apis, "certificates")
		}
	}
	return refs
}
