package kubeadm

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/openstackx/pulumi-openstackx/provider/internal/component/input"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component/remember"
	"github.com/openstackx/pulumi-openstackx/provider/internal/server"
	"github.com/openstackx/pulumi-openstackx/provider/kubeadm/pki"
	"github.com/openstackx/pulumi-openstackx/provider/kubeadm/rollout"
)

const (
	day              = 24 * time.Hour
	clusterTagPrefix = "openstackx-cluster-"
)

// forever is the key of what is decided for the cluster's life.
var forever = input.Of(remember.Key{})

// A location is where a cluster lives.
type location struct {
	ProjectID string `json:"projectId"`
	Region    string `json:"region"`
}

// checkLocation tells whether the credentials lead to the cluster's project and region.
func (p *plan) checkLocation() bool {
	here := input.Unknown[location]()
	if p.knowsCloud() {
		here = input.Of(location{p.cloud.Session.Token.Project.ID, p.cloud.Session.Region})
	}
	place := remember.Once(p.c, remember.Decision[location]{Name: "place", Key: forever, Fresh: here})
	p.memories = append(p.memories, place)
	kept := place.V
	if !p.knowsCloud() {
		return true
	}
	err := p.cloud.Session.CheckProject(kept.ProjectID)
	if kept.Region != "" && here.V.Region != "" && kept.Region != here.V.Region {
		err = fmt.Errorf("the cluster is in the region %q and cannot move to %q; create a new cluster there", kept.Region, here.V.Region)
	}
	p.c.Problems.Add("", err)
	return err == nil
}

// recallAuthorities takes the fresh CAs only for a new cluster. A run with problems does not store them.
func (p *plan) recallAuthorities(fresh pki.Authorities) {
	p.authorities = remember.Once(p.c, remember.Decision[pki.Authorities]{
		Name: "authorities", Key: forever, Fresh: input.Derive(fresh, input.Meta{Secret: true}), Random: true,
	})
	p.memories = append(p.memories, p.authorities)
	p.clusterTag = input.Unknown[string]()
	if !p.authorities.Known() {
		return
	}
	p.clusterTag = input.Of(clusterTagPrefix + p.authorities.V.ID())
	if end := p.authorities.V.Created.Add(pki.CALifetime); end.Sub(p.now) < 365*day {
		p.c.Warnf("the cluster's CA certificates expire on %s; move to a new cluster before then", end.Format(time.DateOnly))
	}
}

func (p *plan) hasStarted() bool { return len(rollout.Started(p.existing.nodes())) > 0 }

// fixedSettings are in the nodes' certificates and configuration, or would replace every port. Their spelling is stored.
func (p *plan) fixedSettings() map[string]input.Value[string] {
	n := p.network
	return map[string]input.Value[string]{
		"namePrefix":          p.NamePrefix,
		"endpoint":            p.Endpoint,
		"certSans":            server.Part(strings.Join(p.CertSans.V, ", "), p.CertSans),
		"assignFloatingIp":    input.Of(strconv.FormatBool(p.AssignFloatingIP)),
		"cidr":                p.Cidr,
		"subnet":              server.Part(n.Subnet.V.ID, n.Subnet),
		"router":              server.Part(n.Router.V.ID, n.Router),
		"externalNetwork":     server.Part(n.External.V.ID, n.External),
		"podCidr":             p.PodCidr,
		"serviceCidr":         p.ServiceCidr,
		"cni":                 server.Part(string(p.CNI.V), p.CNI),
		"imageRepository":     p.ImageRepository,
		"controlPlane.spread": server.Part(string(p.ControlPlane.Spread.V), p.ControlPlane.Spread),
	}
}

// checkFixedSettings refuses a change to a fixed setting, and decides the prefix,
// which stays when the stack or component is renamed.
func (p *plan) checkFixedSettings() {
	p.prefix = p.NamePrefix.Or(defaultPrefix(p.c.Stack(), p.c.Name))
	settings := p.fixedSettings()
	texts := map[string]string{}
	var origins []input.Origin
	for name, setting := range settings {
		texts[name] = setting.V
		origins = append(origins, setting)
	}
	texts["namePrefix"] = p.prefix.V
	started := p.hasStarted()
	kept := remember.Once(p.c, remember.Decision[map[string]string]{
		Name: "settings", Key: forever, Fresh: input.Derive(texts, origins...), Renew: !started && p.knowsCloud(),
	})
	p.memories = append(p.memories, kept)
	if !kept.Known() || !started && p.knowsCloud() {
		return
	}
	if !p.NamePrefix.Set {
		p.prefix = input.Of(kept.V["namePrefix"])
		delete(settings, "namePrefix")
	}
	for _, name := range slices.Sorted(maps.Keys(settings)) {
		// A look-up that failed has been reported, and has no value to compare.
		setting := settings[name]
		failed := p.c.Problems.Len() > 0 && !setting.Set && slices.Contains([]string{"subnet", "router", "externalNetwork"}, name)
		was, stored := kept.V[name]
		if started && stored && !failed && !setting.Unknown && was != setting.V {
			p.c.Problems.Addf(name, "it was %s when the cluster was created, and a running cluster cannot change it; "+
				"set it back, or create a new cluster", input.Derive(cmp.Or(was, "not set"), kept))
		}
	}
}

// checkRunningVersion refuses a version that the cluster does not run: a new node would install it.
func (p *plan) checkRunningVersion() {
	wanted := p.KubernetesVersion
	started, valid := p.hasStarted(), p.c.Problems.Len() == 0
	confirmed, answer := p.knowsCloud() && !started || p.SkipVersionCheck.V, "The API was not queried"
	if started && !confirmed && wanted.Known() && valid && p.controlPlaneStartedWithOtherVersion() {
		confirmed, answer = p.askVersion()
	}
	decision := remember.Decision[string]{Name: "version", Key: forever, Fresh: wanted, Renew: confirmed}
	if started && p.SkipVersionCheck.V {
		// On trust, the minor version may only stay or rise by one.
		decision.RenewIf = fmt.Sprintf(`^"1\.(%d|%d)\.`, p.version.Minor-1, p.version.Minor)
	}
	kept := remember.Once(p.c, decision)
	switch {
	case !started || !valid || p.SkipVersionCheck.Unknown || !wanted.Known() || !kept.Known() || kept.V == wanted.V:
	case p.SkipVersionCheck.V:
		p.c.Problems.Addf(wanted.Path, "the cluster runs %s, and kubeadm can neither downgrade it nor skip a minor version; "+
			"raise the minor version by one in each update. If the cluster does run %s, have the stack forget its version: "+
			"`pulumi state delete --target-dependents` the resource %s", kept, wanted, p.c.Child(decision.Name))
	default:
		p.c.Problems.Addf(wanted.Path, "the cluster runs %s, and changing this input does not upgrade it. "+
			"Upgrade the control plane with `kubeadm upgrade`, one minor version at a time, and then change the input. "+
			"%s; if this machine cannot reach it, set skipVersionCheck", kept, answer)
	}
}

func (p *plan) controlPlaneStartedWithOtherVersion() bool {
	for _, s := range p.existing.servers {
		if inControlPlane(s) && s.Metadata[versionKey] != p.KubernetesVersion.V {
			return true
		}
	}
	return false
}

func (p *plan) askVersion() (confirmed bool, answer string) {
	cluster := p.running()
	if cluster == nil {
		return false, "The API was not queried"
	}
	running, err := cluster.Version(p.cloud.Ctx)
	if err != nil {
		return false, "The API did not respond"
	}
	release, _, _ := strings.Cut(strings.ReplaceAll(running, "+", "-"), "-")
	return release == "v"+p.KubernetesVersion.V, "The API reports " + running
}

// recallAdmin gives a preview a certificate too: an unknown kubeconfig would show everything in the cluster as replaced.
func (p *plan) recallAdmin() {
	days := p.AdminCertificateDays
	if p.c.Problems.Len() > 0 {
		return
	}
	kept, lifetime := p.authorities.V, time.Duration(days.V)*day
	key := input.Derive(remember.Key{}, p.clusterTag, days)
	fresh := input.Derive(pki.Pair{}, key, input.Meta{Secret: true})
	if key.Known() {
		var err error
		key.V = remember.Key{"cluster": kept.ID(), "days": days.V, "term": kept.Term(p.now, lifetime)}
		fresh.V, err = kept.Admin(p.now, lifetime)
		p.c.Problems.Add("", err)
	}
	p.admin = remember.Once(p.c, remember.Decision[pki.Pair]{Name: "admin", Key: key, Fresh: fresh})
}
