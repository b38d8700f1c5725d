package usage

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/openstackx/pulumi-openstackx/provider/internal/component/problem"
	"github.com/openstackx/pulumi-openstackx/provider/internal/openstack/usage"
)

// A subject is an image or a flavor.
type subject struct {
	Usage
	// series is the name of the catalog's entry that an image is a build of, if any.
	series string
}

func (s *subject) isCalled(reference string) bool {
	return reference != "" && (reference == s.ID || reference == s.Name || reference == s.series)
}

// An index has subjects by ID.
type index map[string]*subject

// of adds a subject that no listing had, since servers outlive their images and flavors.
func (x index) of(id string) *subject {
	if x[id] == nil {
		x[id] = &subject{Usage: Usage{ID: id}}
	}
	return x[id]
}

// tally adds each server and volume to what it was made from.
func tally(inventory usage.Inventory, ownProject string, images, flavors index) {
	servers := map[string]UsageItem{}
	for _, server := range inventory.Servers {
		item := UsageItem{server.ID, server.Name, server.Status, server.ProjectID}
		servers[server.ID] = item
		for _, s := range []*subject{images.of(string(server.Image)), flavors.of(string(server.Flavor))} {
			s.Servers = append(s.Servers, item)
		}
	}
	for _, volume := range inventory.Volumes {
		image := images.of(volume.Image.ID)
		image.Volumes = append(image.Volumes, UsageItem{volume.ID, volume.Name, volume.Status, cmp.Or(volume.ProjectID, ownProject)})
		for _, attachment := range volume.Attachments {
			if server, listed := servers[attachment.ServerID]; listed {
				image.Servers = append(image.Servers, server)
			}
		}
	}
	// These have collected what was made from nothing.
	delete(images, "")
	delete(flavors, "")
}

// chosen refuses a reference that matches nothing, because an empty answer would read as "nobody uses it".
func (x index) chosen(argument string, references []string, all bool, problems *problem.List) (subjects []*subject) {
	var names []string
	for _, s := range x {
		names = append(names, cmp.Or(s.series, s.Name, s.ID))
		if all || slices.ContainsFunc(references, s.isCalled) {
			subjects = append(subjects, s)
		}
	}
	slices.Sort(names)
	for i, reference := range references {
		if !slices.ContainsFunc(subjects, func(s *subject) bool { return s.isCalled(reference) }) {
			problems.Addf(fmt.Sprintf("%s[%d]", argument, i), "none of the %s has the name or ID %q; %s",
				argument, reference, problem.Hint(reference, slices.Compact(slices.Clone(names))))
		}
	}
	return subjects
}
