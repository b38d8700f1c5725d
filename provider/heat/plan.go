package heat

import (
	"fmt"
	"net/url"
	"strings"

	"github.com/openstackx/pulumi-openstackx/provider/heat/heatconf"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component/input"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component/problem"
	"github.com/openstackx/pulumi-openstackx/provider/internal/kube"
)

// A plan is a HeatService with its defaults, look-ups and secrets.
type plan struct {
	*Args
	api, cfn   api
	engine     workload
	cloud      cloud
	secrets    secrets
	connection kube.Settings
	deployed   deployed
	// database identifies the database, as [databaseID] does.
	database input.Value[string]
	// ownerID tells this component's objects from others of the same name, even if the stack is renamed.
	ownerID input.Value[string]
	// isNew is true in a first preview. The owner ID is not drawn yet, so whatever exists is someone else's.
	isNew bool
}

// A workload has its defaults filled in.
type workload struct {
	HeatWorkload
	// role is the suffix of its objects' names.
	role string
}

// resource is the workload's kind, as in the API's paths.
func (w workload) resource() string {
	if w.role == "engine" {
		return "statefulsets"
	}
	return "deployments"
}

type api struct {
	workload
	port                           int
	wsgiModule                     string
	serviceName, serviceType, path string
	public, internal               input.Value[url.URL]
	tlsSecret                      input.Value[string]
}

func makePlan(c *component.Context, args *Args) *plan {
	p := newPlan(args, c.Problems)
	p.check(c.Problems)
	c.RefuseRetainOnDelete("a removed Ingress or role assignment would stay in force, and so would old passwords' Secrets")
	// A conflict in Keystone or in the cluster must stop the run before it stores a key or a password.
	p.deployed = readDeployed(c)
	p.planDatabase(c.Problems)
	p.planCloud(c)
	p.planCluster(c)
	p.planSecrets(c)
	return p
}

// newPlan applies the defaults and parses the URLs.
func newPlan(args *Args, problems *problem.List) *plan {
	p := &plan{Args: args, engine: newWorkload(args, args.Engine, "engine", "heat-engine")}
	p.api = api{
		workload: newWorkload(args, args.API.HeatWorkload, "api", "heat-api"), port: 8004, wsgiModule: "heat.wsgi.api",
		serviceName: "heat", serviceType: "orchestration", path: "/v1/%(tenant_id)s",
	}
	p.cfn = api{
		workload: newWorkload(args, args.Cfn.HeatWorkload, "cfn", "heat-api-cfn"), port: 8000, wsgiModule: "heat.wsgi.cfn",
		serviceName: "heat-cfn", serviceType: "cloudformation", path: "/v1",
	}
	p.planURLs(&p.api, args.API, problems)
	p.planURLs(&p.cfn, args.Cfn, problems)
	return p
}

func newWorkload(args *Args, given HeatWorkload, role, image string) workload {
	given.Replicas = given.Replicas.Or(defaultReplicas)
	given.Workers = given.Workers.Or(defaultWorkers)
	if !given.Image.Set {
		name := fmt.Sprintf("%s/%s:%s", strings.TrimSuffix(args.ImageRegistry.V, "/"), image, args.ImageTag.V)
		given.Image = input.Derive(name, args.ImageRegistry, args.ImageTag)
	}
	return workload{given, role}
}

func (p *plan) planURLs(a *api, given HeatAPI, problems *problem.List) {
	a.tlsSecret = given.TLSSecret
	a.public = parseURL(given.PublicURL, problems)
	if given.InternalURL.Set {
		a.internal = parseURL(given.InternalURL, problems)
		return
	}
	host := fmt.Sprintf("%s.%s.svc:%d", p.objectName(a.role), p.Namespace.V, a.port)
	a.internal = input.Derive(url.URL{Scheme: "http", Host: host}, p.Namespace)
}

func parseURL(address input.Value[string], problems *problem.List) input.Value[url.URL] {
	parsed, err := heatconf.BaseURL(address.V)
	if err == nil {
		return input.Derive(*parsed, address)
	}
	if address.Known() {
		problems.Add(address.Path, err)
	}
	return input.Derive(url.URL{}, address, input.Unknown[string]())
}

func urlText(address input.Value[url.URL], path string) input.Value[string] {
	return input.Derive(address.V.String()+path, address)
}

func (p *plan) workloads() []workload { return []workload{p.engine, p.api.workload, p.cfn.workload} }

func (p *plan) objectName(role string) string { return p.Name + "-" + role }

// backendAccount names the database, the virtual host and their users, on servers that namespaces may share.
func (p *plan) backendAccount() input.Value[string] {
	return input.Derive(strings.ReplaceAll(p.Namespace.V+"_"+p.Name, "-", "_"), p.Namespace)
}
