package heat

import (
	"math"
	"net"
	"net/url"
	"regexp"
	"strings"

	"github.com/openstackx/pulumi-openstackx/provider/heat/heatconf"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component/input"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component/problem"
	"github.com/openstackx/pulumi-openstackx/provider/internal/kube"
)

const (
	// maxName leaves room for our suffix and for what a StatefulSet appends to that.
	maxName = 32
	// maxDatabaseName is MariaDB's limit.
	maxDatabaseName = 64
	// maxEndpoint is Keystone's limit for a URL.
	maxEndpoint  = 225
	maxPurgeDays = 36500
)

var (
	tagPattern     = regexp.MustCompile(`^\w[\w.-]{0,127}$`)
	accountPattern = regexp.MustCompile(`^[\w.-]{1,64}$`)
	keyPattern     = regexp.MustCompile(`^[ -~]{32}$`)
	imagePattern   = regexp.MustCompile(`^[\w.:@\[\]-]+(/[\w.:@-]+)*/?$`)
)

// check reports the mistakes that can be found without the cloud or the cluster.
func (p *plan) check(problems *problem.List) {
	if !kube.IsDNSLabel(p.Name) || len(p.Name) > maxName || p.Name[0] <= '9' {
		problems.Addf("name", "%q must start with a letter and have up to %d lower-case letters, digits and inner hyphens",
			p.Name, maxName)
	}
	kube.CheckNamespace(p.Namespace, problems)
	p.checkWorkloads(problems)
	p.checkKeystoneInputs(problems)
	p.checkURLs(problems)
	p.checkEndpoints(problems)
	if key := p.EncryptionKey; key.Known() && !keyPattern.MatchString(key.V) {
		problems.Addf(key.Path, "must be exactly 32 ASCII characters, but has %d bytes; "+
			"generate one with `openssl rand -hex 16`", len(key.V))
	}
	if p.ReplaceEncryptionKey && !p.EncryptionKey.Set {
		problems.Addf("replaceEncryptionKey", "needs the new key in `encryptionKey`")
	}
	heatconf.CheckOverrides("config", p.Config.V, problems)
	if p.ServiceUser.Known() {
		heatconf.CheckUsers("config", p.Config.V, p.ServiceUser.V, problems)
	}
	if size := len(heatconf.Settings{Overrides: p.Config.V}.Render()); size > kube.MaxDataBytes {
		problems.Addf("config", "makes a heat.conf of %d bytes, but a Secret holds at most %d; shorten it", size, kube.MaxDataBytes)
	}
	checkBackend(&p.DatabaseURL, heatconf.DatabaseURL, "mariadb", p.Mariadb, problems)
	checkBackend(&p.TransportURL, heatconf.TransportURL, "rabbitmq", p.Rabbitmq, problems)
	if name := p.backendAccount(); p.Mariadb != nil && len(name.V) > maxDatabaseName {
		problems.Addf("namespace", "the database would be named %q, but MariaDB allows only %d characters; "+
			"shorten `namespace` or `name`", name, maxDatabaseName)
	}
}

func (a *Args) checkWorkloads(problems *problem.List) {
	if tag := a.ImageTag; tag.Known() && !tagPattern.MatchString(tag.V) {
		problems.Addf(tag.Path, "%q is not a valid image tag, such as 2025.2-ubuntu-noble; "+
			"put full image references in api.image, cfn.image and engine.image", tag)
	}
	for _, image := range []input.Value[string]{a.ImageRegistry, a.Engine.Image, a.API.Image, a.Cfn.Image} {
		if image.Known() && !imagePattern.MatchString(image.V) {
			problems.Addf(image.Path, "%q is not a valid container image reference; "+
				"use the form registry.example.org/kolla, without https://", image)
		}
	}
	for _, w := range []HeatWorkload{a.Engine, a.API.HeatWorkload, a.Cfn.HeatWorkload} {
		for _, count := range []input.Value[int]{w.Replicas, w.Workers} {
			if count.Known() && (count.V < 1 || count.V > math.MaxInt32) {
				problems.Addf(count.Path, "must be 1 or more, and at most %d", math.MaxInt32)
			}
		}
		kube.CheckResources(w.Requests, w.Limits, problems)
	}
	kube.CheckNames(problems, input.Items(a.ImagePullSecrets)...)
	kube.CheckScheduling(a.Scheduling, problems)
	if days := a.PurgeAfterDays; days.Known() && (days.V < 1 || days.V > maxPurgeDays) {
		problems.Addf(days.Path, "must be from 1 to %d; remove it to keep the records of deleted stacks", maxPurgeDays)
	}
}

func (a *Args) checkKeystoneInputs(problems *problem.List) {
	for _, name := range []input.Value[string]{a.ServiceUser, a.StackDomain} {
		if name.Known() && !accountPattern.MatchString(name.V) {
			problems.Addf(name.Path, "%q must have 1 to 64 letters, digits, dots, hyphens and underscores", name)
		}
	}
	if a.AuthURL.Known() {
		parsed, err := url.Parse(a.AuthURL.V)
		if err != nil || parsed.Host == "" || parsed.User != nil || !strings.HasPrefix(parsed.Scheme, "http") {
			problems.Addf(a.AuthURL.Path, "must be a URL such as https://keystone.example.org/v3, without a password")
		}
	}
}

func (p *plan) checkURLs(problems *problem.List) {
	ingress := p.Ingress
	if ingress != nil && ingress.Issuer.Set && ingress.ClusterIssuer.Set {
		problems.Addf("ingress.issuer", "cannot be combined with `clusterIssuer`; remove one of them")
	}
	if ingress != nil {
		kube.CheckNames(problems, ingress.ClassName, ingress.Issuer, ingress.ClusterIssuer, p.api.tlsSecret, p.cfn.tlsSecret)
		kube.CheckAnnotations(ingress.Annotations, problems)
	}
	for _, a := range []api{p.api, p.cfn} {
		switch {
		case ingress == nil && a.tlsSecret.Set:
			problems.Addf(a.tlsSecret.Path, "has no effect without `ingress`; set that, or remove this")
		case ingress == nil || !a.public.Known():
		case net.ParseIP(a.public.V.Hostname()) != nil:
			problems.Addf(a.public.Path, "an Ingress needs a host name, not an IP address")
		case a.public.V.Scheme == "http" && (a.tlsSecret.Set || ingress.hasIssuer()):
			problems.Addf(a.public.Path, "must start with https://, because the Ingress has a certificate")
		default:
			kube.CheckNames(problems, input.Derive(a.public.V.Hostname(), a.public))
		}
	}
	first, second := p.api.public, p.cfn.public
	sameIngressHost := ingress != nil && first.V.Hostname() == second.V.Hostname()
	if first.Known() && second.Known() && (first.V == second.V || sameIngressHost) {
		problems.Addf(second.Path, "has the same address as api.publicUrl, but both APIs are served at /v1; "+
			"give each its own host name or, without `ingress`, its own port")
	}
}

func (p *plan) checkEndpoints(problems *problem.List) {
	for _, a := range []api{p.api, p.cfn} {
		for _, address := range []input.Value[url.URL]{a.public, a.internal} {
			if length := len(urlText(address, a.path).V); length > maxEndpoint {
				problems.Addf(address.Path, "makes an endpoint of %d characters, but Keystone allows only %d; use a shorter host name",
					length, maxEndpoint)
			}
		}
	}
}

// checkBackend requires either a URL, which it normalises, or a server that an operator manages.
func checkBackend(
	address *input.Value[string], normalise func(string) (string, error),
	serverInput string, server *HeatBackend, problems *problem.List,
) {
	switch {
	case address.Set == (server != nil):
		problems.Addf(address.Path, "set either this or `%s`, but not both", serverInput)
	case address.Known():
		var err error
		address.V, err = normalise(address.V)
		problems.Add(address.Path, err)
	case server != nil:
		kube.CheckNames(problems, server.Name)
		kube.CheckNamespace(server.Namespace, problems)
		host := server.Host
		parsed, err := url.Parse("//" + host.V)
		if host.Known() && (err != nil || parsed.Host != host.V || !heatconf.HasServer(parsed)) {
			problems.Addf(host.Path, "must be a host or host:port; put a full URL in `%s` instead", address.Path)
		}
	}
}
