package orc

import (
	"cmp"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/openstackx/pulumi-openstackx/provider/internal/catalog/orc"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component/input"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component/remember"
	"github.com/openstackx/pulumi-openstackx/provider/internal/kube"
	"github.com/openstackx/pulumi-openstackx/provider/orc/installer"
)

// install returns a resource that is created once the controller is available.
func install(c *component.Context, p *plan) (pulumi.Resource, error) {
	// An object that a killed run applied under a random name would have two owners, and every later change would
	// conflict. An earlier installation keeps the names that it has, for the same reason.
	owner := kube.ObjectName("openstackx", orc.Owner(c))
	manager := input.Of(owner)
	if _, installed := p.own(c, "OrcInstallation", "installation"); installed {
		manager.V = ""
	}
	manager = remember.Once(c, remember.Decision[string]{Name: "field-manager", Key: input.Of(remember.Key{}), Fresh: manager})
	// Either annotation lets the next run recognise what a killed one has left. An upgrade adds only CRDs.
	if manager.V != "" {
		installer.Annotate(slices.Concat(p.installer.Stages[:]...), "pulumi.com/patchFieldManager", manager.V)
	} else {
		installer.Annotate(p.installer.Stages[0], kube.OwnerAnnotation, owner)
	}

	b := &kube.Builder{Context: c, Err: c.Problems.Err()}
	var earlier []pulumi.Resource
	for i, stage := range p.installer.Stages {
		if isController := i == len(p.installer.Stages)-1; isController && p.Proxy.Set {
			earlier = append(earlier, setProxy(b, p, pulumi.DependsOn(slices.Clone(earlier)))...)
		}
		after := pulumi.DependsOn(slices.Clone(earlier))
		for _, entry := range stage {
			switch {
			case slices.Contains(p.foreignNamespaces, entry.Key):
			case entry.Object["kind"] == "Namespace":
				// Deleting it would delete other people's objects.
				earlier = append(earlier, b.AddManifest(entry.Key, entry.Object, after, pulumi.RetainOnDelete(true)))
			default:
				earlier = append(earlier, b.AddManifest(entry.Key, entry.Object, after))
			}
		}
	}
	installation := kube.AddOwn(b, OrcInstallation{}, "installation", func(a *InstallationArgs) component.Inputs {
		return component.Inputs{&a.Connection: p.settings, &a.Resources: p.installer.Resources, &a.Version: input.NonZero(p.installer.Version)}
	}, pulumi.DependsOn(earlier))
	return installation, b.Err
}

// literal keeps Kubernetes from expanding $(NAME) in the user's text.
var literal = strings.NewReplacer("$", "$$").Replace

// setProxy gives the controller its variables, and returns the Secret that has the URLs if they may hold a password.
func setProxy(b *kube.Builder, p *plan, after pulumi.ResourceOption) (secrets []pulumi.Resource) {
	proxy := p.Proxy
	urls := map[string]string{"HTTP_PROXY": proxy.V.HTTP, "HTTPS_PROXY": cmp.Or(proxy.V.HTTPS, proxy.V.HTTP)}
	set := func(name string) { p.installer.SetVariable(name, literal(urls[name])) }
	// What comes from another resource may be unknown in a preview, and must not decide which children exist.
	if proxy.Secret || proxy.Unknown || len(proxy.Deps) > 0 || strings.Contains(proxy.V.HTTP+proxy.V.HTTPS, "@") {
		secret, secretName := b.AddSecret(kube.Immutable{
			Child: "proxy", Prefix: "orc-proxy", Namespace: input.NonZero(p.installer.Namespace), DependsOn: after,
			Annotations: pulumi.StringMap{kube.OwnerAnnotation: input.String(p.instance)},
		}, input.Derive(urls, proxy))
		secrets = []pulumi.Resource{secret}
		set = func(name string) { p.installer.SetSecretVariable(name, secretName) }
	}
	set("HTTP_PROXY")
	set("HTTPS_PROXY")
	direct := strings.FieldsFunc(literal(proxy.V.NoProxy), func(r rune) bool { return strings.ContainsRune(", \t\r\n", r) })
	direct = append(direct, "$(KUBERNETES_SERVICE_HOST)", ".svc", ".cluster.local")
	p.installer.SetVariable("NO_PROXY", input.Derive(strings.Join(direct, ","), proxy))
	return secrets
}
