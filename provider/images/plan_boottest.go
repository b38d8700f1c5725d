package images

import (
	"fmt"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/openstackx/pulumi-openstackx/provider/images/boottest"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component/problem"
	"github.com/openstackx/pulumi-openstackx/provider/internal/openstack/glance"
)

func (a *Args) checkBootTest(problems *problem.List) {
	if a.BootTest != nil {
		a.BootTest.Check(problems)
		return
	}
	for i, image := range a.Images {
		if image.BootTest != nil && *image.BootTest {
			problems.Addf(fmt.Sprintf("images[%d].bootTest", i), "the catalog has no bootTest that says how to test; add one with a flavor")
		}
	}
}

// bootTestOf returns nil for an entry that is not tested.
func (p *plan) bootTestOf(e entry) *boottest.Args {
	for _, image := range p.args.Images {
		if image.Name == e.Name && image.BootTest != nil && !*image.BootTest {
			return nil
		}
	}
	return p.args.BootTest
}

// planBootTest finds the tests that cannot run, before anything is downloaded for them.
func (p *plan) planBootTest(c *component.Context) {
	if p.args.BootTest == nil {
		return
	}
	flavor := p.args.BootTest.LookUp(c, p.session)
	for _, e := range p.entries {
		if flavor.Known() && !e.Frozen && p.bootTestOf(e) != nil {
			c.Problems.Add(fmt.Sprintf("%s (%s)", e.Name, e.place), boottest.Fits(flavor.V, glance.Image{MinDisk: e.MinDisk.V, MinRAM: e.MinRAM.V}))
		}
	}
}

// buildSweeper returns the option that keeps a series from testing before the sweeper is in the state, and has swept.
func (p *plan) buildSweeper(c *component.Context, mark pulumi.StringOutput) (pulumi.ResourceOption, error) {
	if p.args.BootTest == nil {
		return pulumi.DependsOn(nil), nil
	}
	var sweeper struct {
		pulumi.CustomResourceState
		Failure pulumi.StringOutput `pulumi:"failure"`
	}
	err := component.Register(c, boottest.Sweeper{}, c.Child("boot-tests"), func(a *boottest.SweeperArgs) component.Inputs {
		return component.Inputs{&a.Region: p.args.Region, &a.Mark: mark}
	}, &sweeper, pulumi.Protect(false), pulumi.RetainOnDelete(false))
	if err != nil {
		return nil, err
	}
	c.UnmetAfter(sweeper.Failure.ApplyT(func(failure string) []string {
		if failure == "" {
			return nil
		}
		return []string{failure}
	}).(pulumi.StringArrayOutput))
	return pulumi.DependsOn([]pulumi.Resource{&sweeper}), nil
}
