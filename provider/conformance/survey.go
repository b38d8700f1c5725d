package conformance

import (
	"context"
	"slices"
	"time"

	"github.com/openstackx/pulumi-openstackx/provider/internal/catalog/scs"
	"github.com/openstackx/pulumi-openstackx/provider/internal/openstack"
	"github.com/openstackx/pulumi-openstackx/provider/internal/openstack/glance"
	"github.com/openstackx/pulumi-openstackx/provider/internal/openstack/nova"
)

// survey asks only the services that the chosen standards are about.
func survey(ctx context.Context, session *openstack.Session, standards []string) (findings []scs.Finding, err error) {
	chosen := func(standard string) bool { return slices.Contains(standards, standard) }
	if slices.ContainsFunc(flavorStandards, chosen) {
		all, err := listFlavors(ctx, session)
		if err != nil {
			return nil, err
		}
		findings = scs.CheckFlavors(all)
	}
	if slices.ContainsFunc(slices.Concat(imageStandards, imageDrafts), chosen) {
		all, err := listImages(ctx, session)
		if err != nil {
			return nil, err
		}
		findings = slices.Concat(findings, scs.CheckImages(all, time.Now()), scs.CheckImagesAgainstDrafts(all, time.Now()))
	}
	return findings, nil
}

func listFlavors(ctx context.Context, session *openstack.Session) ([]scs.Flavor, error) {
	compute, err := session.Compute()
	if err != nil {
		return nil, err
	}
	listed, err := nova.New(compute).Flavors(ctx)
	all := make([]scs.Flavor, len(listed))
	for i, f := range listed {
		all[i] = scs.Flavor{
			Name: f.Name, VCPUs: f.VCPUs, RAM: f.RAM, Disk: f.Disk, Private: !f.IsPublic, ExtraSpecs: f.ExtraSpecs,
		}
	}
	return all, err
}

// listImages reads the default listing, as the standard's own test does.
func listImages(ctx context.Context, session *openstack.Session) ([]scs.Image, error) {
	client, err := glance.New(session)
	if err != nil {
		return nil, err
	}
	listed, err := client.List(ctx, nil)
	all := make([]scs.Image, len(listed))
	for i, image := range listed {
		all[i] = scs.Image{
			Name: image.Name, Visibility: image.Visibility, Hidden: image.Hidden, MinDisk: image.MinDisk, MinRAM: image.MinRAM,
			Size: image.Size, HashAlgorithm: image.HashAlgo, Properties: image.Properties, Created: image.Created,
		}
	}
	return all, err
}
