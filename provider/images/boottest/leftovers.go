package boottest

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"strings"

	"github.com/openstackx/pulumi-openstackx/provider/internal/openstack"
	"github.com/openstackx/pulumi-openstackx/provider/internal/openstack/cinder"
	"github.com/openstackx/pulumi-openstackx/provider/internal/openstack/neutron"
	"github.com/openstackx/pulumi-openstackx/provider/internal/openstack/nova"
)

// catalogPrefix starts the names of all that a catalog's tests create. It is a stored format.
func catalogPrefix(mark string) string { return "openstackx-test-" + fingerprint(mark, 5) + "-" }

func imagePrefix(mark, imageID string) string { return catalogPrefix(mark) + fingerprint(imageID, 3) }

// fingerprint keeps names short. A guest may take its name with the cloud's domain as its host name, and Linux allows
// that 64 characters.
func fingerprint(text string, bytes int) string {
	digest := sha256.Sum256([]byte(text))
	return hex.EncodeToString(digest[:bytes])
}

// Clear deletes what the tests of one image have created.
func Clear(ctx context.Context, session *openstack.Session, mark, imageID string) error {
	_, err := sweep(ctx, session, imagePrefix(mark, imageID))
	return err
}

// A leftover is a server, volume, port or security group of a test.
type leftover struct {
	kind, id string
	remove   func(context.Context) error
}

func (l leftover) String() string { return l.kind + " " + l.id }

func sweep(ctx context.Context, session *openstack.Session, prefix string) (deleted []leftover, err error) {
	ctx, cancel := context.WithTimeout(ctx, cleanupTimeout)
	defer cancel()
	found, err := leftovers(ctx, session, prefix)
	for _, thing := range found {
		failure := thing.remove(ctx)
		if failure == nil {
			deleted = append(deleted, thing)
		} else if err = errors.Join(err, failure); thing.kind == "server" {
			return deleted, err // it still holds its volume
		}
	}
	return deleted, err
}

// leftovers lists what the project has under a prefix, in the order of deletion. After an error it has what could be listed.
func leftovers(ctx context.Context, session *openstack.Session, prefix string) (found []leftover, err error) {
	add := func(kind, id, name string, remove func(context.Context) error) {
		if strings.HasPrefix(name, prefix) {
			found = append(found, leftover{kind, id, remove})
		}
	}
	// A service that the region lacks, or that is closed to these credentials, has made nothing for them.
	note := func(failure error) {
		if !openstack.IsForbidden(failure) {
			err = errors.Join(err, failure)
		}
	}
	if compute, missing := nova.For(session); missing == nil {
		servers, failure := compute.ServersWithPrefix(ctx, prefix)
		note(failure)
		for _, server := range servers {
			add("server", server.ID, server.Name, func(ctx context.Context) error { return compute.DeleteServer(ctx, server.ID) })
		}
	}
	if storage, missing := session.Volume(); missing == nil {
		volumes, failure := cinder.Volumes(ctx, storage, false)
		note(failure)
		for _, volume := range volumes {
			add("volume", volume.ID, volume.Name, func(ctx context.Context) error { return cinder.Delete(ctx, storage, volume.ID) })
		}
	}
	if _, missing := session.Network(); missing == nil {
		ports, failure := neutron.ProjectPorts(ctx, session)
		note(failure)
		for _, port := range ports {
			add("port", port.ID, port.Name, func(ctx context.Context) error { return neutron.Delete(ctx, session, "ports", port.ID) })
		}
		groups, failure := neutron.ProjectGroups(ctx, session)
		note(failure)
		for _, group := range groups {
			add("security group", group.ID, group.Name, func(ctx context.Context) error {
				return neutron.Delete(ctx, session, "security-groups", group.ID)
			})
		}
	}
	return found, err
}
