package kubeadm

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/openstackx/pulumi-openstackx/provider/internal/component/input"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component/problem"
	"github.com/openstackx/pulumi-openstackx/provider/internal/kube"
	"github.com/openstackx/pulumi-openstackx/provider/internal/server"
	"github.com/openstackx/pulumi-openstackx/provider/kubeadm/guest"
)

const (
	controlPlanePool = "control-plane"

	// With these, a node's name stays within the 63 characters of a host name.
	maxPrefixLength   = 32
	maxPoolNameLength = 24
	maxPoolSize       = 1000

	maxAdminDays = 3650
)

const invalidNameMessage = "%q cannot be part of a host name; use up to %d lower-case letters, digits and dashes"

// A config is the inputs, checked without the cloud and brought into one spelling.
type config struct {
	*Args
	// pools has the control plane first.
	pools   []*pool
	version guest.Version
	addresses
	// bastionGroupID is looked up with the network.
	bastionGroupID             input.Value[string]
	readyTimeout, drainTimeout time.Duration
	warnings                   []string
}

// A pool is the control plane or some workers.
type pool struct {
	// place is its path in the inputs.
	place, name  string
	count        int
	controlPlane bool
	Machines
	labels input.Value[map[string]string]
	taints input.Value[[]guest.Taint]
	// openMetadata is the opposite of blockMetadata.
	openMetadata input.Value[bool]
}

// key names a node within its cluster, in children's names and on its server. Numbers begin with 1.
func (p *pool) key(number int) string { return fmt.Sprintf("%s-%d", p.name, number) }

func (c *config) nodeCount() (count int) {
	for _, p := range c.pools {
		count += p.count
	}
	return count
}

func check(args *Args, problems *problem.List) *config {
	c := &config{Args: args}
	c.Normalise(server.MaxTags-1, problems) // the cluster has a tag of its own
	server.UnsetIfEmpty(&c.Endpoint, &c.CNIManifest, &c.APIURL, &c.PackageKey, &c.KubeVipImage, &c.NamePrefix, &c.BastionSecurityGroup)
	c.checkVersion(problems)
	c.checkPools(problems)
	c.checkAddresses(problems)
	c.checkGuest(problems)
	if c.NamePrefix.Known() && (!kube.IsDNSLabel(c.NamePrefix.V) || len(c.NamePrefix.V) > maxPrefixLength) {
		problems.Addf(c.NamePrefix.Path, invalidNameMessage, c.NamePrefix, maxPrefixLength)
	}
	c.readyTimeout, c.drainTimeout = server.ParseTimeout(c.ReadyTimeout, problems), server.ParseTimeout(c.DrainTimeout, problems)
	checkURL(&c.APIURL, problems)
	if c.APIURL.Known() && !strings.HasPrefix(c.APIURL.V, "https://") {
		problems.Addf(c.APIURL.Path, "the API needs TLS; give a URL such as https://127.0.0.1:6443")
	}
	if days := c.AdminCertificateDays; days.Known() && (days.V < 1 || days.V > maxAdminDays) {
		problems.Addf(days.Path, "give a number of days from 1 to %d", maxAdminDays)
	}
	return c
}

func (c *config) checkVersion(problems *problem.List) {
	given := &c.KubernetesVersion
	if !given.Known() {
		return
	}
	var err error
	c.version, err = guest.ParseVersion(given.V)
	switch {
	case err != nil:
		problems.Addf(given.Path, "%q: %v", *given, err)
	case c.version.Minor < guest.OldestMinor:
		problems.Addf(given.Path, "%s is not supported; choose a version from 1.%d to 1.%d", *given, guest.OldestMinor, guest.NewestMinor)
	case c.version.Minor > guest.NewestMinor && !c.SkipVersionCheck.V && !c.SkipVersionCheck.Unknown:
		problems.Addf(given.Path, "%s is not supported; choose a version from 1.%d to 1.%d, or set skipVersionCheck to try it",
			*given, guest.OldestMinor, guest.NewestMinor)
	}
	given.V = c.version.String()
}

func (c *config) versionWarnings(now time.Time) (warnings []string) {
	if end := c.version.EndOfLife(); c.version.Minor >= guest.OldestMinor && now.After(end) {
		warnings = append(warnings, fmt.Sprintf("kubernetesVersion: %s has had no security fixes since %s, when its minor version "+
			"reached its end of life; choose a newer one, or upgrade the cluster", c.KubernetesVersion, end.Format("January 2006")))
	}
	if c.version.Minor > guest.NewestMinor && !c.PreparedImage.V {
		warnings = append(warnings, "kubernetesVersion: this version may need containerd 2, and nodes install their distribution's; "+
			"check that the image's is that new")
	}
	return warnings
}

func (c *config) checkPools(problems *problem.List) {
	c.ControlPlane.Spread = c.ControlPlane.Spread.Or("soft")
	c.pools = []*pool{{
		place: "controlPlane", name: controlPlanePool, count: c.ControlPlane.Count, controlPlane: true, Machines: c.ControlPlane.Machines,
	}}
	for i, workers := range c.Workers {
		p := &pool{
			place: fmt.Sprintf("workers[%d]", i), name: workers.Name, count: workers.Count, Machines: workers.Machines, labels: workers.Labels,
		}
		switch {
		case !kube.IsDNSLabel(p.name) || len(p.name) > maxPoolNameLength:
			problems.Addf(p.place+".name", invalidNameMessage, p.name, maxPoolNameLength)
		case slices.ContainsFunc(c.pools, func(other *pool) bool { return other.name == p.name }):
			problems.Addf(p.place+".name", "%q is taken; give each pool a name of its own", p.name)
		}
		c.checkLabels(p.labels, problems)
		p.taints = parseTaints(workers.Taints, problems)
		p.openMetadata = input.Derive(!workers.BlockMetadata.Or(true).V, workers.BlockMetadata)
		c.pools = append(c.pools, p)
	}
	for _, p := range c.pools {
		p.check(c.Image, problems)
	}
	c.ControlPlane.Schedulable = c.ControlPlane.Schedulable.Or(c.nodeCount() == c.pools[0].count)
}

// check leaves a count that is safe to loop over, and an image.
func (p *pool) check(clusterImage input.Value[string], problems *problem.List) {
	switch place := p.place + ".count"; {
	case p.controlPlane && p.count > 0 && p.count%2 == 0:
		problems.Addf(place, "%d nodes tolerate no more failures than %d, because etcd needs a majority; choose 1, 3 or 5",
			p.count, p.count-1)
	case p.controlPlane && (p.count < 1 || p.count > 5):
		problems.Addf(place, "%d is not a valid control-plane size; choose 1, 3 or 5", p.count)
	case p.count < 0 || p.count > maxPoolSize:
		problems.Addf(place, "give a number of nodes from 0 to %d", maxPoolSize)
	}
	if p.count < 0 || p.count > maxPoolSize {
		p.count = 0
	}
	server.UnsetIfEmpty(&p.Image, &p.BootVolumeType)
	if !p.Image.Set {
		p.Image = clusterImage
	}
	server.CheckVolumeSize(p.BootVolumeSize, problems)
}

func (c *config) checkLabels(labels input.Value[map[string]string], problems *problem.List) {
	for _, key := range slices.Sorted(maps.Keys(labels.V)) {
		if err := guest.CheckLabel(key, labels.V[key]); err != nil {
			problems.Addf(labels.Path, "%q: %v", input.Derive(key, labels), err)
		} else if !guest.KubeletMaySet(key) && c.WaitForReady.Known() && !c.WaitForReady.V {
			problems.Addf(labels.Path, "a kubelet may not set the label %q, and setting it through the API needs waitForReady; "+
				"turn that on, or remove the label", input.Derive(key, labels))
		}
	}
}

func parseTaints(texts input.Value[[]string], problems *problem.List) input.Value[[]guest.Taint] {
	var taints []guest.Taint
	for _, text := range input.Items(texts) {
		switch taint, err := guest.ParseTaint(text.V); {
		case text.Unknown:
		case err != nil:
			problems.Addf(text.Path, "%q: %v", text, err)
		case slices.ContainsFunc(taints, func(t guest.Taint) bool { return t.Key == taint.Key && t.Effect == taint.Effect }):
			problems.Addf(text.Path, "%q repeats the key and effect of an earlier taint; remove one", text)
		default:
			taints = append(taints, taint)
		}
	}
	slices.SortFunc(taints, func(a, b guest.Taint) int { return strings.Compare(a.String(), b.String()) })
	return input.Derive(taints, texts)
}

var (
	imageReference = regexp.MustCompile(`^[a-zA-Z0-9][-\w.]*(:\d+)?(/[-\w.]+)*(:[-\w.]+)?(@sha256:[0-9a-f]{64})?$`)
	flagName       = regexp.MustCompile(`^[a-z][-a-z0-9]*$`)
)

func (c *config) checkGuest(problems *problem.List) {
	checkURL(&c.PackageRepository, problems)
	c.checkPackageKey(problems)
	if !strings.HasPrefix(c.CNIManifest.V, "file:///") {
		checkURL(&c.CNIManifest, problems)
	}
	if c.CNIManifest.Set && c.CNI.V == noCNI {
		problems.Addf(c.CNIManifest.Path, "`cni` is none, so nothing is installed; remove one of the two")
	}
	c.KubeVipImage = c.KubeVipImage.Or(defaultKubeVIPImage)
	for _, reference := range []*input.Value[string]{&c.ImageRepository, &c.KubeVipImage} {
		reference.V = strings.TrimRight(strings.TrimSpace(reference.V), "/")
		if reference.Known() && !imageReference.MatchString(reference.V) {
			problems.Addf(reference.Path, "%q is not a valid container image reference; use the form host/path, without https://",
				*reference)
		}
	}
	checkFlagNames(c.KubeletArgs, guest.OwnKubeletArgs, problems)
	checkFlagNames(c.APIServerArgs, guest.OwnAPIServerArgs, problems)
	for _, name := range slices.Sorted(maps.Keys(c.KubeletArgs.V)) {
		if strings.ContainsAny(c.KubeletArgs.V[name], " \t\r\n\"\\") {
			problems.Addf(c.KubeletArgs.Path, "the value of %q has a space, quote or backslash, which kubeadm cannot pass to the kubelet",
				input.Derive(name, c.KubeletArgs))
		}
	}
	c.checkOIDC(problems)
}

func checkFlagNames(flags input.Value[map[string]string], own []string, problems *problem.List) {
	for _, name := range slices.Sorted(maps.Keys(flags.V)) {
		switch shown := input.Derive(name, flags); {
		case !flagName.MatchString(name):
			problems.Addf(shown.Path, "%q is not a valid flag name; write it without leading dashes, like max-pods", shown)
		case slices.Contains(own, name):
			problems.Addf(shown.Path, "the component sets %q itself; remove it", shown)
		}
	}
}

// checkOIDC refuses the common slips with which an API server does not start.
func (c *config) checkOIDC(problems *problem.List) {
	flags, place := c.APIServerArgs.V, c.APIServerArgs.Path
	if !slices.ContainsFunc(slices.Collect(maps.Keys(flags)), func(name string) bool { return strings.HasPrefix(name, "oidc-") }) {
		return
	}
	if flags["authentication-config"] != "" {
		problems.Addf(place, "the API server does not start with both authentication-config and oidc-* flags; remove one of the two")
	} else if !strings.HasPrefix(flags["oidc-issuer-url"], "https://") || flags["oidc-client-id"] == "" {
		problems.Addf(place, "with any oidc-* flag, the API server needs oidc-client-id and an oidc-issuer-url that starts with https://")
	}
}

var notInHostName = regexp.MustCompile(`[^a-z0-9]+`)

func defaultPrefix(stack, name string) string {
	prefix := notInHostName.ReplaceAllString(strings.ToLower(stack+"-"+name), "-")
	return cmp.Or(strings.Trim(prefix[max(0, len(prefix)-maxPrefixLength):], "-"), "kubernetes")
}

// checkURL does not quote what it refuses, which may hold a password.
func checkURL(text *input.Value[string], problems *problem.List) {
	text.V = strings.TrimRight(strings.TrimSpace(text.V), "/")
	parsed, err := url.Parse(text.V)
	isHTTP := strings.HasPrefix(text.V, "https://") || strings.HasPrefix(text.V, "http://")
	if text.Known() && (err != nil || parsed.Host == "" || !isHTTP || strings.ContainsAny(text.V, " \t")) {
		problems.Addf(text.Path, "give a URL that starts with https:// and has no spaces")
	}
}
