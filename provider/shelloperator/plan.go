package shelloperator

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/openstackx/pulumi-openstackx/provider/internal/component"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component/problem"
	"github.com/openstackx/pulumi-openstackx/provider/internal/fetch"
	"github.com/openstackx/pulumi-openstackx/provider/internal/kube"
	"github.com/openstackx/pulumi-openstackx/provider/shelloperator/hooks"
	"github.com/openstackx/pulumi-openstackx/provider/shelloperator/rbac"
)

const dryRunTimeout = 20 * time.Second

// A plan is a ShellOperator with its files read and its permissions worked out.
type plan struct {
	*Args
	settings kube.Settings
	// connect fails where a preview cannot reach the cluster, which the same run may create.
	connect func() (*kube.Client, error)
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
	p.checkCRDs(c)
	return p
}

// checkCRDs asks the API server, which alone knows all that it demands of a schema and of a change to one.
func (p *plan) checkCRDs(c *component.Context) {
	if len(p.crds) == 0 {
		return
	}
	client, err := p.connect()
	if err != nil {
		return // the same run may create the cluster
	}
	ctx, cancel := context.WithTimeout(c.Context.Context(), dryRunTimeout)
	defer cancel()
	for _, crd := range p.crds {
		c.Problems.Add("crds", client.WouldRefuse(ctx, crdRef(crd.Metadata.Name), crd.Manifest))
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

func readCRDs(ctx context.Context, locations []string, problems *problem.List) (crds []rbac.CRD) {
	definedIn := map[string]string{}
	for i, location := range locations {
		place, files := fmt.Sprintf("crds[%d]", i), manifestsAt(location)
		if len(files) == 0 {
			problems.Addf(place, "the folder %s has no .yaml, .yml or .json file", location)
		}
		for _, file := range files {
			text, err := fetch.Read(ctx, file)
			if err != nil {
				problems.Add(place, err)
				continue
			}
			shown := fetch.Redact(file)
			for _, crd := range rbac.ParseCRDs(shown, text, problems) {
				if first, repeated := definedIn[crd.Metadata.Name]; repeated {
					problems.Addf(shown, "%s is also defined in %s; remove one of the two", crd.Metadata.Name, first)
					continue
				}
				definedIn[crd.Metadata.Name] = shown
				crds = append(crds, crd)
			}
		}
	}
	return crds
}

// manifestsAt returns the manifests in a folder, or the location itself if it is not a folder.
func manifestsAt(location string) (files []string) {
	entries, err := os.ReadDir(fetch.Path(location))
	if err != nil {
		return []string{location}
	}
	for _, entry := range entries {
		name := strings.ToLower(entry.Name())
		isManifest := slices.Contains([]string{".yaml", ".yml", ".json"}, filepath.Ext(name))
		if isManifest && name[0] != '.' && name != "kustomization.yaml" {
			files = append(files, filepath.Join(location, entry.Name()))
		}
	}
	return files
}
