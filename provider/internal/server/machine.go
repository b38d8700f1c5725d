package server

import (
	"errors"
	"math"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/gophercloud/gophercloud/v2/openstack/image/v2/images"
	"github.com/pulumi/pulumi-openstack/sdk/v4/go/openstack/compute"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/openstackx/pulumi-openstackx/provider/internal/component/input"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component/problem"
	"github.com/openstackx/pulumi-openstackx/provider/internal/openstack"
	"github.com/openstackx/pulumi-openstackx/provider/internal/openstack/cinder"
	"github.com/openstackx/pulumi-openstackx/provider/internal/openstack/nova"
	"github.com/openstackx/pulumi-openstackx/provider/internal/openstack/quota"
)

const gib = 1 << 30

// beyondMySQL tells whether a character needs more than the three bytes that MySQL's utf8 has.
func beyondMySQL(r rune) bool { return r >= 0xFFFF || r == 0 }

// CheckName reports a text, without spaces at its ends, that Nova would refuse as a name.
func CheckName(name input.Value[string], maxLength int, problems *problem.List) {
	switch {
	case utf8.RuneCountInString(name.V) > maxLength:
		problems.Addf(name.Path, "the name is too long; use at most %d characters", maxLength)
	case strings.ContainsFunc(name.V, func(r rune) bool { return beyondMySQL(r) || !unicode.IsGraphic(r) }):
		problems.Addf(name.Path, "%q is not a valid name for Nova; leave out emoji, line breaks, tabs and invisible characters", name)
	}
}

// CheckStorableTags reports the tags that pass the services' schemas and then fail in their databases.
func CheckStorableTags(tags input.Value[[]string], problems *problem.List) {
	spellings := map[string]string{}
	for _, tag := range input.Items(tags) {
		folded := strings.ToLower(strings.TrimRight(tag.V, " "))
		other, seen := spellings[folded]
		switch {
		case strings.ContainsFunc(tag.V, beyondMySQL):
			problems.Addf(tag.Path, "%q has an emoji or another character that OpenStack's databases cannot store; leave it out", tag)
		case seen && other != tag.V:
			problems.Addf(tag.Path, "%q and %q are one tag to Neutron's database; remove one of the two", Part(other, tag), tag)
		}
		spellings[folded] = tag.V
	}
}

// A Disk is what decides a server's root disk.
type Disk struct {
	Flavor     input.Value[nova.Flavor]
	Image      input.Value[images.Image]
	VolumeSize input.Value[int]
	VolumeType input.Value[string]
	// MinDefaultSize is the least size, in GiB, of a volume whose size no input gives.
	MinDefaultSize int
}

// CheckVolumeSize checks the input bootVolumeSize by itself.
func CheckVolumeSize(size input.Value[int], problems *problem.List) {
	switch {
	case size.Known() && size.V < 1:
		problems.Addf(size.Path, "give at least 1 GiB, or leave it out")
	case size.V > math.MaxInt32:
		problems.Addf(size.Path, "%d is more than Nova accepts; give the size in GiB, not in bytes", size)
	}
}

// PlanDisk checks that the image can boot on the flavor, as far as they are known. It returns the size of the boot
// volume in GiB, or 0 for the flavor's own disk.
func (c Cloud) PlanDisk(d Disk, problems *problem.List) (volumeSize int) {
	flavor, image := d.Flavor.V, d.Image.V
	if d.Image.Known() && image.Status != images.ImageStatusActive {
		problems.Addf(d.Image.Path, "%q is %s, and only an active image can boot", Part(image.Name, d.Image), image.Status)
	}
	// Nova would refuse a wrong type only after the old server had been deleted.
	LookUp(c, problems, d.VolumeType, cinder.FindVolumeType)
	if !d.Flavor.Known() || !d.Image.Known() || d.VolumeSize.Unknown {
		return d.VolumeSize.V
	}
	CheckRAM(d.Flavor, image.MinRAMMegabytes, problems)
	needed := max(image.MinDiskGigabytes, int((max(image.SizeBytes, image.VirtualSize)+gib-1)/gib))
	switch {
	case d.VolumeSize.V > 0:
		volumeSize = d.VolumeSize.V
		if volumeSize < needed {
			problems.Addf(d.VolumeSize.Path, "%d GiB is too small for the image; give at least %d", d.VolumeSize, needed)
		}
	case flavor.Disk == 0 || d.VolumeType.Set:
		volumeSize = max(needed, d.MinDefaultSize)
	case flavor.Disk < needed:
		problems.Addf(d.Flavor.Path, "%q has a disk of %d GiB, but the image needs %d; choose a larger flavor, or set bootVolumeSize",
			Part(flavor.Name, d.Flavor), flavor.Disk, needed)
	}
	if volumeSize > 0 && c.Session != nil {
		if _, err := c.Session.Volume(); errors.Is(err, openstack.ErrNoService) {
			problems.Addf(d.Flavor.Path, "a boot volume is needed, but the cloud has no volume service; "+
				"choose a flavor with a disk, and leave bootVolumeSize and bootVolumeType out")
		}
	}
	return volumeSize
}

// CheckRAM reports a flavor that has less RAM than an image needs.
func CheckRAM(flavor input.Value[nova.Flavor], minRAM int, problems *problem.List) {
	if flavor.V.RAM < minRAM {
		problems.Addf(flavor.Path, "%q has %d MiB of RAM, but the image needs %d; choose a larger flavor",
			Part(flavor.V.Name, flavor), flavor.V.RAM, minRAM)
	}
}

// SetRootDisk makes a server boot from the image, or from a new volume of it if volumeSize is not 0.
func SetRootDisk(args *compute.InstanceArgs, imageID input.Value[string], volumeSize int, volumeType input.Value[string]) {
	if volumeSize == 0 {
		args.ImageId = Output(imageID)
		if imageID.Unknown {
			// Whether a volume is needed is not known either, and a saved plan must allow for one.
			unknown := Part([]compute.InstanceBlockDevice{}, imageID)
			args.BlockDevices = unknown.Output().(compute.InstanceBlockDeviceArrayOutput)
		}
		return
	}
	args.BlockDevices = compute.InstanceBlockDeviceArray{compute.InstanceBlockDeviceArgs{
		SourceType: pulumi.String("image"), Uuid: Output(imageID),
		DestinationType: pulumi.String("volume"), VolumeSize: pulumi.Int(volumeSize), VolumeType: input.StringPtr(volumeType),
		BootIndex: pulumi.Int(0), DeleteOnTermination: pulumi.Bool(true),
	}}
}

// A Size is how large a server is. VolumeSize is 0 for a server on the flavor's own disk.
type Size struct{ VCPUs, RAM, VolumeSize int }

// SizeOf returns the size of an existing server.
func SizeOf(server nova.Server, volumeSize int) Size {
	vcpus, _ := server.Flavor["vcpus"].(float64)
	ram, _ := server.Flavor["ram"].(float64)
	return Size{int(vcpus), int(ram), volumeSize}
}

// Need returns the quota for one server.
func (s Size) Need() quota.Need {
	return quota.Need{
		quota.Instances: 1, quota.Cores: s.VCPUs, quota.RAM: s.RAM,
		quota.Volumes: min(1, s.VolumeSize), quota.Gigabytes: s.VolumeSize,
	}
}

const maxTimeout = 24 * time.Hour

// ParseTimeout reads an input such as readyTimeout.
func ParseTimeout(text input.Value[string], problems *problem.List) time.Duration {
	timeout, err := time.ParseDuration(strings.TrimSpace(text.V))
	if text.Known() && (err != nil || timeout < time.Second || timeout > maxTimeout) {
		problems.Addf(text.Path, "%q is not a duration from 1s to 24h; write it with a unit, like 90s, 20m or 1h", text)
	}
	return timeout
}
