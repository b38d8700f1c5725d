package shelloperator

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/openstackx/pulumi-openstackx/provider/internal/component"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component/problem"
	"github.com/openstackx/pulumi-openstackx/provider/internal/fetch"
	"github.com/openstackx/pulumi-openstackx/provider/internal/kube"
	"github.com/openstackx/pulumi-openstackx/provider/shelloperator/rbac"
)

// forEachCRD reports what check returns. A preview that cannot reach the cluster checks nothing.
func (p *plan) forEachCRD(c *component.Context, check func(context.Context, *kube.Client, rbac.CRD, *liveCRD) error) {
	if len(p.crds) == 0 {
		return
	}
	client, err := p.connect()
	if err != nil {
		return
	}
	for _, crd := range p.crds {
		ctx, cancel := kube.LookContext(c)
		live, err := kube.Get[liveCRD](ctx, client, crdRef(crd.Metadata.Name))
		if err == nil {
			c.Problems.Add("crds", check(ctx, client, crd, live))
		}
		cancel()
		if err != nil {
			if !c.DryRun() {
				c.Problems.Add("crds", err)
			}
			return
		}
	}
}

// checkSchemas asks the API server, which alone knows all that it demands of a schema and of a change to one.
func (p *plan) checkSchemas(c *component.Context) {
	if len(p.crds) == 0 && len(p.DropFields) > 0 {
		c.Problems.Addf("dropFields", "applies to `crds`, and there are none; remove it")
	}
	p.forEachCRD(c, func(ctx context.Context, client *kube.Client, crd rbac.CRD, live *liveCRD) error {
		if err := client.WouldRefuse(ctx, crdRef(crd.Metadata.Name), crd.Manifest); err != nil || live == nil {
			return err
		}
		lost, err := lostFields(ctx, client, crd.Manifest, live)
		switch {
		case err != nil && c.DryRun():
			c.Warnf("cannot check whether the changed CRD %s removes fields from its objects: %s", crd.Metadata.Name, err)
		case err != nil:
			return fmt.Errorf("cannot check whether the changed CRD %s removes fields from its objects: %w", crd.Metadata.Name, err)
		}
		for _, field := range lost {
			if slices.Contains(p.DropFields, field.path) {
				c.Summarise(func(s *component.Summary) {
					s.Sayf(component.Delete, "Removes the field %s of the CRD %s from %s", field.path, crd.Metadata.Name, field.objects())
				})
			} else {
				c.Problems.Addf("crds", "the new schema of %s lacks %s, so Kubernetes would remove that field from %s; "+
					"correct the schema, or add %q to `dropFields`", crd.Metadata.Name, field.path, field.objects(), field.path)
			}
		}
		return nil
	})
}

// checkDefinitions compares `crds` with what the component had before.
func (p *plan) checkDefinitions(c *component.Context) {
	const token = "openstackx:index:ShellOperatorDefinition"
	saved, err := component.SavedChildren[struct {
		DeleteOnRemoval any `pulumi:"deleteOnRemoval"`
	}](c)
	if err != nil {
		c.Problems.Add("", err)
		return
	}
	for key, definition := range saved {
		name := strings.TrimPrefix(key.Name, c.Child())
		stays := slices.ContainsFunc(p.crds, func(crd rbac.CRD) bool { return crd.Metadata.Name == name })
		if key.Type == token && definition.DeleteOnRemoval == true && !stays && !p.DeleteCRDs {
			c.Problems.Addf("deleteCrds", "is turned off and %s is removed in the same update, so that CRD would still be deleted "+
				"with its objects. Deploy `deleteCrds: false` first, then remove the CRD", name)
		}
	}
	// A CRD that is new to the component is asked what its creation will ask.
	p.forEachCRD(c, func(_ context.Context, _ *kube.Client, crd rbac.CRD, live *liveCRD) error {
		if _, managed := saved[component.ChildKey{Type: token, Name: c.Child(crd.Metadata.Name)}]; managed || live == nil {
			return nil
		}
		args := DefinitionArgs{Name: crd.Metadata.Name, Operator: p.operator(), Component: p.ownerID.V, Adopt: p.Adopt}
		return DefinitionState{DefinitionArgs: args}.checkOwner(live)
	})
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
