package orc

import (
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/openstackx/pulumi-openstackx/provider/internal/component/input"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component/problem"
	"github.com/openstackx/pulumi-openstackx/provider/internal/fetch"
	"github.com/openstackx/pulumi-openstackx/provider/internal/kube"
)

// check reports the mistakes that show without the cloud or the manifest.
func (a *Args) check(problems *problem.List) {
	kube.CheckNamespace(a.Namespace, problems)
	if a.SecretName != "" {
		kube.CheckNames(problems, input.Derive(a.SecretName, input.Meta{Path: "secretName"}))
	}
	kube.CheckScheduling(a.Scheduling, problems)
	if a.CloudName.Known() && (a.CloudName.V == "" || len(a.CloudName.V) > 256) {
		problems.Addf("cloudName", "must have 1 to 256 characters")
	}
	image := a.ControllerImage
	if image.Known() && (image.V == "" || strings.ContainsAny(image.V, " \t\r\n") || fetch.IsURL(image.V)) {
		problems.Addf("controllerImage", "%q is not a valid container image reference; use the form registry.example.org/orc:v2.6.0", image)
	}
	checkProxy("proxy.http", a.Proxy.V.HTTP, problems)
	checkProxy("proxy.https", a.Proxy.V.HTTPS, problems)
	if a.Proxy.Known() && a.Proxy.V.HTTP == "" && a.Proxy.V.HTTPS == "" {
		problems.Addf("proxy", "needs `http` or `https`")
	}

	refuse := func(reason string, isSet map[string]bool) {
		for _, name := range slices.Sorted(maps.Keys(isSet)) {
			if isSet[name] {
				problems.Addf(name, "%s; remove one of the two", reason)
			}
		}
	}
	if !a.Install {
		refuse("has no effect with `install: false`", map[string]bool{
			"version": a.Version != "", "manifest": a.Manifest.Set, "manifestSha256": a.ManifestSha256.Set,
			"controllerImage": a.ControllerImage.Set, "proxy": a.Proxy.Set,
			"nodeSelector": a.NodeSelector.Set, "tolerations": a.Tolerations.Set,
		})
	}
	if a.CloudsYaml.Set {
		refuse("has no effect with `cloudsYaml`, because no application credential is created then", map[string]bool{
			"roles": len(a.Roles) > 0, "credentialGeneration": a.CredentialGeneration.Set,
		})
	}
}

func checkProxy(place, address string, problems *problem.List) {
	if address == "" {
		return
	}
	parsed, err := url.Parse(address)
	if err != nil || parsed.Host == "" || !slices.Contains([]string{"http", "https", "socks5", "socks5h"}, parsed.Scheme) {
		problems.Addf(place, "must be a URL such as http://proxy.example.org:3128")
	}
}
