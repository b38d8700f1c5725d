package heat

import (
	"net/url"
	"strings"

	"github.com/openstackx/pulumi-openstackx/provider/internal/component/input"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component/problem"
	"github.com/openstackx/pulumi-openstackx/provider/internal/kube"
)

// databaseID is a stored format. It has digests, because a URL is secret. server is the namespace and name of a MariaDB
// object. A URL has none: its host may be another name for the same server.
func databaseID(name string, server ...string) string {
	if len(server) == 0 {
		return kube.Digest(name)
	}
	return kube.Digest(name) + "@" + kube.Digest(server)
}

func mayBeSameDatabase(a, b string) bool { return strings.HasPrefix(a, b) || strings.HasPrefix(b, a) }

// planDatabase refuses a move that shows in the inputs. The migration would notice it too, but only after the
// operators' objects, and with them the running Heat's account, had been replaced.
func (p *plan) planDatabase(problems *problem.List) {
	var from input.Value[int]
	place, cause := "databaseUrl", "leads"
	if server := p.Mariadb; server != nil {
		name, namespace := p.backendAccount(), p.namespaceOf(server)
		p.database, from = input.Of(databaseID(name.V, namespace.V, server.Name.V)), input.Derive(0, name, namespace, server.Name)
		place, cause = "mariadb", "this server, `namespace` and `name` lead"
	} else if address, err := url.Parse(p.DatabaseURL.V); err == nil {
		p.database, from = input.Of(databaseID(strings.TrimPrefix(address.Path, "/"))), input.Derive(0, p.DatabaseURL)
		from.Unknown = p.DatabaseURL.V == "" // also if it was refused
	}
	p.database.Unknown = from.Unknown
	if p.database.Known() && !p.AllowEmptyDatabase && !mayBeSameDatabase(p.deployed.database, p.database.V) {
		problems.Addf(place, "%s to another database than the one in use, and on an empty database Heat forgets all stacks; "+
			"undo the change, or restore a dump there and set `allowEmptyDatabase` for one update", cause)
	}
}

// migrationFlags tell migrate.py what to require of the database.
func (p *plan) migrationFlags() input.Value[[]string] {
	var flags []string
	if p.deployed.isMigrated && !p.AllowEmptyDatabase {
		flags = append(flags, "--has-schema")
		if p.cloud.hasStacks.V {
			flags = append(flags, "--has-stacks")
		}
	}
	switch {
	case p.ReplaceEncryptionKey:
	case p.secrets.isNewKey.V:
		flags = append(flags, "--key=new")
	default:
		flags = append(flags, "--key=known")
	}
	return input.Derive(flags, p.cloud.hasStacks, p.secrets.isNewKey)
}
