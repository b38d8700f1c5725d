package server

import (
	"context"

	"github.com/openstackx/pulumi-openstackx/provider/internal/component"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component/input"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component/problem"
	"github.com/openstackx/pulumi-openstackx/provider/internal/openstack"
	"github.com/openstackx/pulumi-openstackx/provider/internal/openstack/quota"
)

// A Cloud is where a component or a function looks things up.
type Cloud struct {
	Ctx context.Context
	// Session is nil in a preview that does not know the cloud yet.
	Session *openstack.Session
	// Component is nil in a function.
	Component *component.Context
}

// Connect authenticates for a component. If that fails or leads to another project than before, it reports the problem and returns false.
func Connect(c *component.Context, region input.Value[string]) (Cloud, bool) {
	before := c.Problems.Len()
	cloud := Cloud{c.Context.Context(), c.Cloud(region), c}
	c.Problems.Add("", cloud.checkProject())
	return cloud, c.Problems.Len() == before
}

// LookUp is [component.LookUp] that also works in a function, where everything is known.
func LookUp[T any](
	c Cloud, problems *problem.List, reference input.Value[string],
	find func(*openstack.Session, context.Context, string) (*T, error),
) input.Value[T] {
	if c.Component != nil || c.Session == nil || !reference.Set {
		return component.LookUp(c.Component, c.Session, problems, reference, find)
	}
	found, err := find(c.Session, c.Ctx, reference.V)
	if err != nil {
		problems.Add(reference.Path, err)
		return input.Value[T]{Meta: input.Meta{Path: reference.Path}}
	}
	return Part(*found, reference)
}

// CheckQuota reports each shortfall. Its error is about quotas that could not be read.
func (c Cloud) CheckQuota(need quota.Need, problems *problem.List) ([]quota.Line, error) {
	// A new subnet's router and DHCP server have ports too.
	need[quota.Ports] += 2 * max(0, need[quota.Subnets])
	lines, err := quota.Check(c.Ctx, c.Session, need)
	for _, line := range lines {
		problems.Add("quota", line.Shortfall())
	}
	return lines, err
}
