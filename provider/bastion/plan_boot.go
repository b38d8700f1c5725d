package bastion

import (
	"crypto/sha256"
	"fmt"

	"github.com/openstackx/pulumi-openstackx/provider/bastion/guest"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component/input"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component/problem"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component/remember"
	"github.com/openstackx/pulumi-openstackx/provider/internal/openstack"
	"github.com/openstackx/pulumi-openstackx/provider/internal/openstack/nova"
	"github.com/openstackx/pulumi-openstackx/provider/internal/server"
)

// minDefaultVolume, in GiB, leaves room for updates beside a small image.
const minDefaultVolume = 10

// A boot is what a server starts from. The stack remembers it for as long as the server lives.
type boot struct {
	ImageID string `json:"imageId"`
	// ImageUser is the administrator's name, unless an input gives one.
	ImageUser string `json:"imageUser"`
	MinRAM    int    `json:"minRam"`
	// RootDisk is the flavor's disk in GiB, or 0 for a server on a volume.
	RootDisk   int    `json:"rootDisk"`
	VolumeSize int    `json:"volumeSize"`
	VolumeType string `json:"volumeType"`
	// InPlaceOf identifies the server that was lost before this one.
	InPlaceOf string `json:"inPlaceOf,omitempty"`
}

// disk identifies what the server's root disk is made from.
func (b boot) disk() string { return fmt.Sprintf("%s %d %x", b.ImageID, b.VolumeSize, b.VolumeType) }

// launchID tells a server from its predecessors. A change in how it is computed replaces every bastion.
func (b boot) launchID(generation int, guestDigest string) string {
	return fmt.Sprintf("%.8x", sha256.Sum256(fmt.Appendf(nil, "%s %s %d %s", b.disk(), b.InPlaceOf, generation, guestDigest)))
}

// currentBoot returns what a new server would start from. It is absent if there are failures.
func (p *plan) currentBoot(flavor input.Value[nova.Flavor], failures *problem.List) (_ input.Value[boot], imageID string) {
	image := server.LookUp(p.cloud, failures, p.Image, (*openstack.Session).FindImage)
	// Nova would refuse a wrong zone only after the old server had been deleted.
	server.LookUp(p.cloud, failures, p.AvailabilityZone, nova.FindZone)
	imageUser, _ := image.V.Properties["image_original_user"].(string)
	b := boot{
		ImageID: image.V.ID, ImageUser: guest.DefaultUser(imageUser), MinRAM: image.V.MinRAMMegabytes,
		VolumeType: p.BootVolumeType.V,
		VolumeSize: p.cloud.PlanDisk(server.Disk{
			Flavor: flavor, Image: image, VolumeSize: p.BootVolumeSize, VolumeType: p.BootVolumeType, MinDefaultSize: minDefaultVolume,
		}, failures),
	}
	if b.VolumeSize == 0 {
		b.RootDisk = flavor.V.Disk
	}
	current := input.Derive(b, image, flavor, p.BootVolumeSize, p.BootVolumeType)
	current.Set = failures.Len() == 0
	return current, image.V.ID
}

// decideBoot returns what the server started from. Its key has everything that replaces the server, so that the
// image is looked up again before the old server is deleted.
func (p *plan) decideBoot(flavor input.Value[nova.Flavor], flavorErr error) input.Value[boot] {
	var failures problem.List
	failures.Add("", flavorErr)
	fresh, imageID := p.currentBoot(flavor, &failures)
	fresh.V.InPlaceOf = p.lostServer()

	digest := p.digest()
	key := input.Derive(remember.Key{
		"image": p.Image.V, "generation": p.Generation.V, "accountsAndUserData": digest.V,
		"bootVolumeSize": p.BootVolumeSize.V, "bootVolumeType": p.BootVolumeType.V,
		"availabilityZone": p.AvailabilityZone.V, "region": p.Region.V, "cidr": p.Cidr.V, "subnet": p.Subnet.V,
	}, p.Image, p.Generation, digest, p.BootVolumeSize, p.BootVolumeType, p.AvailabilityZone, p.Region, p.Cidr, p.Subnet)
	started := remember.Once(p.c, remember.Decision[boot]{
		Name: "boot", Key: key, Fresh: fresh, Renew: fresh.V.InPlaceOf != "", UsedBy: p.usedBy(),
	})
	// With an unknown key the server may still stay, unless its host key is new.
	if !started.Set || started.Unknown && (p.hostKey.Unknown || p.c.Problems.Len() > 0) {
		p.c.Problems.Add("", failures.Err())
	}
	if p.Image.Unknown && p.hostKey.Known() && p.c.Problems.Len() == 0 {
		p.c.Warnf("image: the value is not known yet, so this preview assumes that it changes; " +
			"use an ImageCatalog's `names` output, which is always known")
	}
	if started.Known() && imageID != "" && imageID != started.V.ImageID {
		p.c.Infof("image: there is a newer build; change `generation` to replace the server with it")
	}

	// Detached, because replacing a catalog's entry must not replace the server.
	p.boot = server.Detach(started)
	if fresh.Known() {
		p.boot = server.Detach(fresh)
	}
	if started.Known() && (!fresh.Known() || fresh.V.disk() != started.V.disk()) {
		p.ignored = append(p.ignored, "imageId", "blockDevices")
	}
	return started
}

// decideFlavor resizes the server when the input changes, and not when its name comes to mean another flavor.
func (p *plan) decideFlavor(flavor input.Value[nova.Flavor], failures *problem.List, started input.Value[boot]) {
	if flavor.Known() && started.Known() {
		server.CheckRAM(flavor, started.V.MinRAM, failures)
		if flavor.V.Disk < started.V.RootDisk {
			failures.Addf(flavor.Path, "%q has a disk of %d GiB, and Nova cannot shrink the server's %d GiB; "+
				"change `generation` too, to replace the server", p.Flavor, flavor.V.Disk, started.V.RootDisk)
		}
	}
	current := server.Part(flavor.V.ID, flavor)
	fresh := current
	fresh.Set = failures.Len() == 0
	chosen := remember.Once(p.c, remember.Decision[string]{
		Name:  "flavor",
		Key:   input.Derive(remember.Key{"flavor": p.Flavor.V, "region": p.Region.V}, p.Flavor, p.Region),
		Fresh: fresh,
	})
	if !chosen.Set {
		p.c.Problems.Add("", failures.Err())
	}
	p.flavorID = server.Detach(chosen)
	p.keepsFlavor = chosen.Known() && (!current.Known() || current.V != chosen.V)
	if p.keepsFlavor && current.Known() {
		p.flavorID.V = current.V
	}
}
