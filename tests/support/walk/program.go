package walk

import (
	"fmt"
	"maps"
	"slices"

	"github.com/openstackx/pulumi-openstackx/tests/support/faultproxy"
	"github.com/openstackx/pulumi-openstackx/tests/support/imagesource"
	"github.com/openstackx/pulumi-openstackx/tests/support/lab"
	"github.com/openstackx/pulumi-openstackx/tests/support/seriesrig"
)

func build(name string, e entry) []byte { return imagesource.Raw(fmt.Sprint(name, e.revision), 1<<16) }

// declare publishes the model's builds, and writes its program. brokenNeighbour adds a catalog whose image is not found.
func (w *walk) declare(brokenNeighbour bool) {
	resources := lab.Object{"bastion": w.bastion()}
	for _, catalog := range catalogs {
		resources["images-"+catalog] = adopting("ImageCatalog", "images", w.model.images, catalog, w.image)
		resources["flavors-"+catalog] = adopting("FlavorCatalog", "flavors", w.model.flavors, catalog, w.flavor)
	}
	if w.nightly != nil {
		w.nightly.declare(w.source, resources)
		w.proxy.Inject(faultproxy.Console("host login: "))
	}
	if brokenNeighbour {
		missing := lab.Object{"name": "missing", "url": w.source.URL("/missing.raw"), "checksum": "sha256:" + imagesource.SHA256(nil)}
		resources["neighbour"] = seriesrig.Catalog(missing)
	}
	w.stack.Program(seriesrig.Program(w.t, resources))
}

// adopting returns a catalog that entries can move into.
func adopting(kind, list string, entries map[string]entry, catalog string, define func(string, entry) lab.Object) lab.Object {
	var definitions []lab.Object
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		if entries[name].catalog == catalog {
			definitions = append(definitions, define(name, entries[name]))
		}
	}
	return lab.Object{"type": "openstackx:" + kind, "properties": lab.Object{list: definitions, "adopt": true, "onDelete": "delete"}}
}

func (w *walk) image(name string, e entry) lab.Object {
	file, disk := name+".raw", build(name, e)
	if revision, published := w.published[name]; !published || revision != e.revision {
		w.source.Put(file, disk)
		w.source.Put(file+".sha512", []byte(imagesource.SHA512(disk)+"  "+file+"\n"))
		w.published[name] = e.revision
	}
	image := lab.Object{"name": name, "url": w.source.URL(file), "checksumsUrl": w.source.URL(file + ".sha512"), "keepVersions": 1}
	if e.shared {
		image["projects"] = []string{w.tenant.ProjectID}
	}
	return image
}

func (w *walk) flavor(name string, e entry) lab.Object {
	flavor := lab.Object{"name": w.flavorPrefix + name, "vcpus": 1, "ram": e.ram(), "disk": 1, "isPublic": name == "base"}
	if e.shared {
		flavor["projects"] = []string{w.tenant.ProjectID}
	}
	return flavor
}

func (w *walk) bastion() lab.Object {
	users := []lab.Object{{"name": "owner", "sudo": true, "sshPublicKeys": []string{publicKeyOf("owner")}}}
	for _, user := range slices.Sorted(maps.Keys(w.model.users)) {
		users = append(users, lab.Object{"name": user, "sshPublicKeys": []string{publicKeyOf(user)}})
	}
	return lab.Object{"type": "openstackx:BastionStack", "properties": lab.Object{
		"flavor":       fmt.Sprintf(`${flavors-left.ids["%sbase"]}`, w.flavorPrefix),
		"image":        `${images-left.names["base"]}`,
		"allowedCidrs": append(slices.Sorted(maps.Keys(w.model.cidrs)), alwaysAllowed),
		"users":        users,
		"waitForReady": w.nightly == nil, // the console that a nightly gives every server has no report
	}}
}
