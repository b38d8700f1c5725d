// Package options takes each component through Pulumi's options, and through the failure of another resource.
package options

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// components is the table. A new component needs an entry, and a new option a line in cases.
var components = map[string]func(*testing.T) subject{
	"ShellOperator": shellOperator,
	"ImageCatalog":  imageCatalog,
}

// A subject is a component with an endless series of editions. Each replaces or deletes something of the one before,
// and takes someone's access away.
type subject struct {
	setting
	properties func(edition int) string
	// expect requires that exactly this edition is deployed, and that no earlier one's access is left.
	expect func(t *testing.T, edition int)
	// expectUsable requires that nothing is missing, while any edition may be deployed.
	expectUsable func(t *testing.T)
	// identities differ as soon as a change has begun.
	identities func(t *testing.T) string
	// deleteRetained removes what a replacement under retainOnDelete has left, as its owner would. It may be nil.
	deleteRetained func(t *testing.T)
	// child ends the type of the child that an edition replaces or updates.
	child string
	// refusals holds, by case, what the preview says if it refuses.
	refusals map[string]string
}

// cases run in this order on one stack. Each leaves the stack at its current edition, with nothing pending.
var cases = []struct {
	name string
	run  func(*run)
}{
	{"a saved plan for a new stack", (*run).savedPlan},
	{"a saved plan for a change", func(r *run) { r.next(); r.savedPlan() }},
	{"a read-only preview", (*run).readOnlyPreview},
	{"refresh", func(r *run) { r.next(); r.deploy("--refresh") }},
	{"target", (*run).target},
	{"replace", func(r *run) { r.deploy("--replace", r.urn(r.child)) }},
	{"protect", (*run).protect},
	{"retainOnDelete", (*run).retainOnDelete},
	{"ignoreChanges", func(r *run) { r.changeUnder("ignoreChanges", `["*"]`) }},
	{"aliases", (*run).rename},
	{"a neighbour fails", func(r *run) { r.neighbourFails() }},
	{"a neighbour fails with continue-on-error", func(r *run) { r.neighbourFails("--continue-on-error") }},
	{"an explicit provider", (*run).explicitProvider},
}

func TestOptions(t *testing.T) {
	for component, setUp := range components {
		t.Run(component, func(t *testing.T) {
			r := newRun(t, component, setUp(t))
			for _, c := range cases {
				passed := t.Run(c.name, func(t *testing.T) {
					r.t, r.stack, r.refusal = t, r.stack.With(t), r.refusals[c.name]
					if len(r.stack.Resources()) == 0 && c.name != cases[0].name {
						r.stack.Up()
					}
					c.run(r)
				})
				require.True(t, passed, "the later cases build on this one")
			}
		})
	}
}

func (r *run) savedPlan() {
	r.stack.Preview("--save-plan", "plan.json")
	r.deploy("--plan", "plan.json")
}

func (r *run) readOnlyPreview() {
	reader := *r.stack
	reader.Env = slices.Concat(reader.Env, r.readOnly)
	before := r.identities(r.t)
	if r.refusal != "" {
		assert.Contains(r.t, reader.Fail("preview", "--refresh", "--expect-no-changes"), r.refusal)
		return
	}
	reader.ExpectNoChanges()
	r.next()
	assert.NotEmpty(r.t, reader.Preview().Changes)
	r.back()
	assert.Equal(r.t, before, r.identities(r.t))
}

// target deploys a change to one child, which may be too little to succeed, and then to the whole component.
func (r *run) target() {
	r.next()
	r.stack.Try("up", "--target", r.urn(r.child))
	r.expectUsable(r.t)
	r.deploy("--target", r.urn(":"+r.component), "--target-dependents")
}

func (r *run) protect() {
	r.set("protect", "true")
	r.stack.Up()
	assert.Contains(r.t, r.stack.Fail("destroy"), "protect")
	r.expect(r.t, r.edition)
	r.next()
	if !r.deploy() {
		r.back()
	}
	r.set("protect", "")
	r.stack.Must("state", "unprotect", "--all", "--yes")
}

// changeUnder deploys an option first, since the engine takes some from the state, and then the next edition.
func (r *run) changeUnder(option, value string) {
	r.set(option, value)
	if r.deploy() {
		r.next()
		r.deploy()
		r.set(option, "")
		r.stack.Up()
	}
	r.set(option, "")
}

func (r *run) retainOnDelete() {
	r.changeUnder("retainOnDelete", "true")
	if r.deleteRetained != nil {
		r.deleteRetained(r.t)
	}
}

func (r *run) rename() {
	before, earlier := r.identities(r.t), r.urn(":"+r.component)
	r.name = "renamed"
	r.set("aliases", `["`+earlier+`"]`)
	r.deploy()
	assert.Equal(r.t, before, r.identities(r.t))
	assert.True(r.t, strings.HasSuffix(r.urn(":"+r.component), "::renamed"))
	r.set("aliases", "")
}

func (r *run) explicitProvider() {
	r.others = "  explicit: " + r.provider + "\n"
	r.set("providers", `["${explicit}"]`)
	r.deploy()
	r.next()
	r.deploy()
}
