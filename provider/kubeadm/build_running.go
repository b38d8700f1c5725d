package kubeadm

import (
	"context"
	"fmt"
	"strconv"
	"time"

	"github.com/openstackx/pulumi-openstackx/provider/internal/openstack"
	"github.com/openstackx/pulumi-openstackx/provider/internal/openstack/nova"
	"github.com/openstackx/pulumi-openstackx/provider/kubeadm/membership"
)

// prepareRunning does what must precede every server's step, and so cannot be a part of one.
func (b *builder) prepareRunning() error {
	if b.c.DryRun() {
		return nil
	}
	client, err := nova.For(b.cloud.Session)
	if err != nil {
		return err
	}
	for _, s := range b.existing.all {
		if wanted := b.DeleteLocalData.V; mayLoseLocalData(s) != wanted {
			// Nova refuses for a locked or broken server, whose data then stays guarded.
			err := client.SetServerMetadata(b.cloud.Ctx, s.ID, localDataKey, strconv.FormatBool(wanted))
			if err != nil && (!wanted || !openstack.IsConflict(err)) {
				return err
			}
		}
	}
	for _, s := range b.strays {
		err := b.dismiss(s)
		if err == nil {
			err = client.DeleteServer(b.cloud.Ctx, s.ID)
		}
		if err != nil {
			return fmt.Errorf("cannot remove the server %s, which an interrupted update left: %w", s.Name, err)
		}
	}
	return b.storeAPIServerArgs(client)
}

// dismiss takes a stray server out of the cluster.
func (b *builder) dismiss(s nova.Server) error {
	if !b.Drain.V || !b.mayHaveJoined(s) {
		return nil
	}
	cluster, err := b.open(b.privateIP, b.publicIP)
	if err != nil {
		return err
	}
	if inControlPlane(s) {
		// If it joined etcd after its removal, deleting it could cost the quorum. One that has had its time will not.
		waiting, cancel := context.WithDeadline(b.cloud.Ctx, s.Created.Add(b.readyTimeout))
		defer cancel()
		_ = cluster.Await(waiting, membership.JoiningNode{Name: s.Name, Server: membership.Server{ID: s.ID, Created: s.Created}, ControlPlane: true})
	}
	leaving := membership.LeavingNode{
		Name: s.Name, ServerID: s.ID, ControlPlane: inControlPlane(s), DeleteLocalData: b.DeleteLocalData.V, Timeout: b.drainTimeout,
	}
	for _, ip := range b.existing.ports[s.Name].FixedIPs {
		leaving.Address = ip.IPAddress
	}
	return cluster.Remove(b.cloud.Ctx, leaving)
}

// storeTimeout outlasts a move of the API's address.
const storeTimeout = 2 * time.Minute

// storeAPIServerArgs also runs when no server differs, since an update that was taken back may have stored others.
func (b *builder) storeAPIServerArgs(client *nova.Client) error {
	stored, managed := false, false
	for _, s := range b.existing.all {
		stored = stored || s.Metadata[storedArgsKey] != ""
		managed = managed || stored || s.Metadata[apiServerKey] != ""
	}
	joins := b.controlPlaneGetsAServer()
	due := stored || b.apiServerArgsDiffer() || joins && b.hasStarted() && len(b.APIServerArgs.V) > 0
	if !due || !b.mayConnect() {
		return nil
	}
	cluster, err := b.open(b.privateIP, b.publicIP)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(b.cloud.Ctx, min(storeTimeout, b.readyTimeout))
	defer cancel()
	err = cluster.SetAPIServerArgs(ctx, b.APIServerArgs.V, managed)
	for _, s := range b.existing.all {
		if err == nil && !stored && inControlPlane(s) && s.Status == "ACTIVE" {
			err = client.SetServerMetadata(b.cloud.Ctx, s.ID, storedArgsKey, "true")
		}
	}
	if err != nil && !joins {
		b.c.Unmetf("%v", err)
		return nil
	}
	return err
}
