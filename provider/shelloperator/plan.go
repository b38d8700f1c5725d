package shelloperator

import (
	"context"
	"crypto/rand"
	"encoding/hex"
	"errors"
	"strings"
	"sync"

	"github.com/openstackx/pulumi-openstackx/provider/internal/component"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component/input"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component/problem"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component/remember"
	"github.com/openstackx/pulumi-openstackx/provider/internal/kube"
	"github.com/openstackx/pulumi-openstackx/provider/shelloperator/hooks"
	"github.com/openstackx/pulumi-openstackx/provider/shelloperator/rbac"
)

// A plan is a ShellOperator with its files read and its permissions worked out.
type plan struct {
	*Args
	settings kube.Settings
	// connect fails where a preview cannot reach the cluster, which the same run may create.
	connect func() (*kube.Client, error)
	// ownerID tells this component's objects from others of the same name.
	ownerID input.Value[string]
	files   []hooks.File
	crds    []rbac.CRD
	grants  rbac.Grants
}

func makePlan(c *component.Context, args *Args) *plan {
	ctx := c.Context.Context()
	if args.Name == "" {
		args.Name = strings.Trim(kube.Slug(c.Name), "-")
	}
	p := &plan{Args: args, crds: readCRDs(ctx, args.CRDs, c.Problems), files: collectFiles(ctx, args, c.Problems)}
	p.check(c.Problems)
	c.RefuseRetainOnDelete("a removed rule would stay granted, and a renamed operator would run twice")
	p.planConnection(c)
	p.planGrants(c)
	p.checkSchemas(c)
	p.planOwner(c)
	return p
}

// operator is how a CRD's annotation names its owner.
func (p *plan) operator() string { return p.Namespace + "/" + p.Name }

func deploymentRef(operator string) kube.Ref {
	namespace, name, _ := strings.Cut(operator, "/")
	return kube.Ref{APIVersion: "apps/v1", Resource: "deployments", Namespace: namespace, Name: name}
}

// planOwner refuses another operator's name and CRDs before anything is created.
func (p *plan) planOwner(c *component.Context) {
	var random [16]byte
	rand.Read(random[:])
	p.ownerID = remember.Once(c, remember.Decision[string]{
		Name: "owner", Key: input.Of(remember.Key{}), Fresh: input.Of(hex.EncodeToString(random[:])), Random: true,
	})
	if c.Problems.Len() == 0 {
		c.Problems.Add("name", kube.NewSurvey(c, p.settings).CheckFree(deploymentRef(p.operator()), p.ownerID.V))
	}
	if c.Problems.Len() == 0 {
		p.checkDefinitions(c)
	}
}

func collectFiles(ctx context.Context, args *Args, problems *problem.List) []hooks.File {
	var hookSources, libSources []hooks.Source
	for _, hook := range args.Hooks {
		hookSources = append(hookSources, hooks.Source{Path: hook.Path, Name: hook.Name, Text: hook.Content, Config: hook.Config})
	}
	for _, file := range args.Lib {
		libSources = append(libSources, hooks.Source{Path: file.Path, Name: file.Name, Text: file.Content})
	}
	return hooks.Collect(ctx, hookSources, libSources, problems)
}

func (p *plan) planGrants(c *component.Context) {
	reader := hooks.Reader{Env: map[string]string{namespaceVariable: p.Namespace}, Run: p.RunHooks, Problems: c.Problems}
	for name, value := range p.Env {
		if value.Known() && !value.Secret {
			reader.Env[name] = value.V
		}
	}
	var rules []rbac.Rule
	for _, rule := range p.Rules {
		rules = append(rules, rbac.Rule(rule))
	}
	planner := rbac.Planner{
		Namespace: p.Namespace,
		Known:     append(rbac.BuiltIn(), rbac.KindsOf(p.crds)...),
		InCluster: sync.OnceValues(func() ([]rbac.Kind, error) { return p.installedKinds(c) }),
		Served:    sync.OnceValue(func() map[string][]string { return p.servedVersions(c) }),
		Problems:  c.Problems,
	}
	p.grants = planner.Plan(reader.Watches(c.Context.Context(), p.files), rules)
}

func (p *plan) planConnection(c *component.Context) {
	var err error
	p.settings, err = kube.SettingsOf(c)
	c.Problems.Add("", err)
	p.connect = sync.OnceValues(func() (*kube.Client, error) {
		switch {
		case err != nil:
			return nil, errors.New("the Kubernetes provider's settings were refused")
		case p.settings.Kubeconfig.Unknown:
			return nil, errors.New("the Kubernetes provider's settings are not known yet")
		}
		return p.settings.Client()
	})
}

func (p *plan) installedKinds(c *component.Context) ([]rbac.Kind, error) {
	client, err := p.connect()
	if err != nil {
		return nil, err
	}
	crds, err := kube.List[rbac.CRD](c.Context.Context(), client, crdRef(""), "")
	return rbac.KindsOf(crds), err
}

// servedVersions returns nil if the cluster cannot be asked. The update then asks again.
func (p *plan) servedVersions(c *component.Context) map[string][]string {
	client, err := p.connect()
	if err != nil {
		return nil
	}
	ctx, cancel := kube.LookContext(c)
	defer cancel()
	groups, _ := client.Groups(ctx)
	return groups
}
