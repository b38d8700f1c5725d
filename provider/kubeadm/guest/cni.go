package guest

// A PodNetwork is a CNI plugin that the first node installs. Each wraps pods' packets in nodes' own, which is what
// Neutron's port security lets through.
type PodNetwork struct {
	Manifest, SHA256 string
	// Traffic is what nodes send each other for it, as "protocol ports".
	Traffic []string
}

// PodNetworks are the choices by name. With "none" the user installs one, whose traffic could be anything.
var PodNetworks = map[string]PodNetwork{
	"calico": {
		Manifest: "https://raw.githubusercontent.com/projectcalico/calico/v3.32.1/manifests/calico.yaml",
		SHA256:   "a1df919d9721cf667accdc3e72848911b0cb25cfab7d2478ad0c996302c95744",
		Traffic:  []string{"tcp 179", "4 any"}, // BGP, and IP in IP
	},
	"flannel": {
		Manifest: "https://raw.githubusercontent.com/flannel-io/flannel/v0.28.9/Documentation/kube-flannel.yml",
		SHA256:   "e875824be2f552b45711dbda91af81b17eb961d00025d914d9fef18fad8f09c0",
		Traffic:  []string{"udp 8472"}, // VXLAN
	},
	"none": {Traffic: []string{"any any"}},
}
