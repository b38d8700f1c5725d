package flavors

import (
	"github.com/openstackx/pulumi-openstackx/provider/internal/catalog/orc"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component/problem"
)

// planOrc checks what depends on the cluster's ORC, and what needs Nova beside it.
func (p *plan) planOrc(c *component.Context) {
	var withSpecs, withID []string
	for _, e := range p.entries {
		if len(e.scsSpecs.V) > 0 {
			withSpecs = append(withSpecs, e.Name)
		}
		if e.ID.Set {
			withID = append(withID, e.at("id"))
		}
	}
	var err error
	p.backend, err = orc.NewBackend(c, &p.args.Args)
	p.problems.Add("", err)
	if err == nil && len(withID) > 0 {
		p.problems.Add(withID[0], p.backend.CheckFlavorIDs())
	}
	if len(withSpecs) == 0 {
		return
	}
	earlier := p.problems.Len()
	p.lookAtCloud(c)
	if p.problems.Len() > earlier {
		p.problems.Addf("orc", "ORC cannot set the scs:* extra specs that SCS-0103 requires, so the stack sets them through Nova. "+
			"Give it an administrator's credentials for ORC's cloud, or leave out these flavors: %s", problem.Choice(withSpecs))
	}
}
