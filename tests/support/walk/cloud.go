package walk

import (
	"encoding/base64"
	"slices"
	"strings"

	"github.com/openstackx/pulumi-openstackx/tests/support/lab"
)

// An observation is what the services say, in the model's terms.
type observation struct {
	names, access []string
	// hashes are of the images that have the plain names, and rams are of the flavors.
	hashes map[string]string
	rams   map[string]int
	// servers counts the project's servers, and missingImages are those that one of them uses and Glance lacks.
	servers       int
	missingImages []string
}

func (w *walk) observe() observation {
	seen := observation{hashes: map[string]string{}, rams: map[string]int{}}
	imageIDs := w.observeImages(&seen)
	w.observeFlavors(&seen)
	for _, server := range lab.List(w.t, w.cloud.Compute, "servers/detail", "servers") {
		seen.servers++
		if image := server.Object("image").String("id"); !slices.Contains(imageIDs, image) {
			seen.missingImages = append(seen.missingImages, image)
		}
		userData, _ := base64.StdEncoding.DecodeString(server.String("OS-EXT-SRV-ATTR:user_data"))
		for _, user := range people {
			if strings.Contains(string(userData), publicKeyOf(user)) {
				seen.access = append(seen.access, "user "+user)
			}
		}
	}
	ingress := "security-group-rules?direction=ingress&project_id=" + w.cloud.ProjectID
	for _, rule := range lab.List(w.t, w.cloud.Network, ingress, "security_group_rules") {
		if prefix := rule.String("remote_ip_prefix"); prefix != "" {
			seen.access = append(seen.access, "address "+prefix)
		}
	}
	seen.access = slices.Compact(slices.Sorted(slices.Values(seen.access)))
	return seen
}

// observeImages counts the access to a retired build as access to its series.
func (w *walk) observeImages(seen *observation) (ids []string) {
	own := "images?visibility=all&owner=" + w.cloud.ProjectID
	for _, image := range slices.Concat(
		lab.List(w.t, w.cloud.Image, own, "images"), lab.List(w.t, w.cloud.Image, own+"&os_hidden=true", "images"),
	) {
		ids = append(ids, image.String("id"))
		series, _, dated := strings.Cut(image.String("name"), " ")
		if !dated && series != nightlyName && image["status"] == "active" && image["os_hidden"] == false {
			seen.names = append(seen.names, "image "+series)
			seen.hashes[series] = image.String("os_hash_value")
		}
		if image["visibility"] == "shared" && len(lab.List(w.t, w.cloud.Image, "images/"+image.String("id")+"/members", "members")) > 0 {
			seen.access = append(seen.access, "image "+series)
		}
	}
	return ids
}

func (w *walk) observeFlavors(seen *observation) {
	for _, flavor := range lab.List(w.t, w.cloud.Compute, "flavors/detail?is_public=None", "flavors") {
		name, ours := strings.CutPrefix(flavor.String("name"), w.flavorPrefix)
		if !ours {
			continue
		}
		seen.names = append(seen.names, "flavor "+name)
		seen.rams[name] = flavor.Int("ram")
		if flavor["os-flavor-access:is_public"] == false &&
			len(lab.List(w.t, w.cloud.Compute, "flavors/"+flavor.String("id")+"/os-flavor-access", "flavor_access")) > 0 {
			seen.access = append(seen.access, "flavor "+name)
		}
	}
}
