package orc

import (
	"fmt"

	"github.com/openstackx/pulumi-openstackx/provider/internal/catalog/orc"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component/input"
	"github.com/openstackx/pulumi-openstackx/provider/internal/fetch"
	"github.com/openstackx/pulumi-openstackx/provider/orc/installer"
)

// planInstaller reads the manifest, and gives its controller the inputs that need no other child.
func (p *plan) planInstaller(c *component.Context) {
	for _, value := range []input.Value[string]{p.Manifest, p.ManifestSha256} {
		if value.Unknown {
			c.Problems.Addf(value.Path, "must be known at preview, because it decides which resources exist; give a plain value")
			return
		}
	}
	request := installer.Request{Version: p.Version, Manifest: p.Manifest.V, ManifestSha256: p.ManifestSha256.V}
	// An image that comes from another resource may be unknown in a preview, and must not decide which children exist.
	if len(p.ControllerImage.Deps) == 0 {
		request.ControllerImage = p.ControllerImage.V
	}
	p.installer = installer.Load(c.Context.Context(), request, fetch.ReadBytes, c.Problems)
	if p.installer == nil {
		return
	}
	orc.WillInstall(c, p.settings, p.installer.Find("CustomResourceDefinition", orc.FlavorCRD))
	if p.ControllerImage.Set {
		p.installer.SetImage(p.ControllerImage)
	}
	if p.NodeSelector.Unknown || len(p.NodeSelector.V) > 0 {
		p.installer.SetPodField("nodeSelector", p.NodeSelector)
	}
	if p.Tolerations.Unknown || len(p.Tolerations.V) > 0 {
		p.installer.SetPodField("tolerations", p.Tolerations)
	}
	if tag, release := installer.VersionOf(p.ControllerImage.V), p.installer.Version; tag != "" && release != "" && tag != release {
		c.Warnf("controllerImage has the tag %s, but the installer is that of ORC %s; make `version` and the image agree",
			input.Derive(tag, p.ControllerImage), release)
	}
	p.compareVersion(c)
}

// compareVersion matters most where the program names no version, so that a new plugin brings another.
func (p *plan) compareVersion(c *component.Context) {
	saved, installed := p.own(c, "OrcInstallation", "installation")
	before, _ := saved.Version.(string)
	if before == "" && len(savedResources(saved)) == crdsOfFirstDefault {
		before = firstDefault
	}
	if after := p.installer.Version; installed && before != "" && after != "" && before != after {
		stay := "set `version: " + before + "`"
		if p.Manifest.Set {
			stay = "keep that release's `manifest`"
		}
		p.versionChange = fmt.Sprintf("ORC changes from %s to %s, and keeps its objects. To stay at %[1]s, %[3]s", before, after, stay)
	}
}

// A state of release 0.1.0 has no version. Only that release's default had this many CRDs.
const (
	firstDefault       = "v2.4.0"
	crdsOfFirstDefault = 19
)

func savedResources(installation savedChild) (resources []string) {
	items, _ := installation.Resources.([]any)
	for _, item := range items {
		resource, _ := item.(string)
		resources = append(resources, resource)
	}
	return resources
}
