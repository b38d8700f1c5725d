package flavors

import (
	"fmt"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/openstackx/pulumi-openstackx/provider/internal/catalog"
	"github.com/openstackx/pulumi-openstackx/provider/internal/catalog/orc"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component/input"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component/problem"
)

// A plan is a catalog that has passed every check that FlavorClaims does not make.
type plan struct {
	args *Args
	// entries are in the order of their names.
	entries []entry
	// dependencies are the resources that all flavors wait for.
	dependencies []pulumi.Resource
	// cloud is empty with orc, unless flavors have extra specs.
	cloud cloud
	// backend is set with orc.
	backend *orc.Backend
	// records are by the flavor's name.
	records map[string]recorded

	problems *problem.List
	warnings []problem.Problem
}

func makePlan(c *component.Context, args *Args) *plan {
	p := &plan{args: args, dependencies: args.takeDependencies(), problems: c.Problems}
	p.collect(p.readFiles(c.Context.Context()))

	entries := catalog.Entries{Kind: catalog.Flavor, Backend: catalog.StockBackend}
	if args.Orc.Set {
		entries.Backend = catalog.OrcBackend
		p.checkForOrc()
		p.planOrc(c)
	} else {
		p.lookAtCloud(c)
	}
	for _, e := range p.entries {
		entries.Names = append(entries.Names, e.Name)
	}
	state := catalog.ReadState(c)
	args.CheckManaged(c, state, entries)
	p.records = p.readRecords(state)

	if c.Problems.Len() == 0 {
		for _, warning := range p.warnings {
			c.Warnf("%s", warning)
		}
	}
	return p
}

func (p *plan) warnf(place, format string, args ...any) {
	p.warnings = append(p.warnings, problem.Problem{Place: place, Message: fmt.Sprintf(format, args...)})
}

func (p *plan) retain() bool { return p.args.Deletion().V == catalog.Retain }

// permitted counts a permission that a preview cannot know as given: `up` knows it, and checks before it acts.
func permitted(permission input.Value[bool]) bool { return permission.V || permission.Unknown }
