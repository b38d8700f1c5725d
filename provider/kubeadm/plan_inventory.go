package kubeadm

import (
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/openstackx/pulumi-openstackx/provider/internal/openstack/neutron"
	"github.com/openstackx/pulumi-openstackx/provider/internal/openstack/nova"
	"github.com/openstackx/pulumi-openstackx/provider/internal/openstack/quota"
	"github.com/openstackx/pulumi-openstackx/provider/internal/server"
	"github.com/openstackx/pulumi-openstackx/provider/kubeadm/rollout"
)

// A component must not trust its stack's state about whether a cluster is running. So everything
// that a cluster has in the cloud carries its tag, and each server's metadata says what it was made from.
const (
	nodeKey       = "openstackx_node"
	roleKey       = "openstackx_role"
	generationKey = "openstackx_generation"
	versionKey    = "openstackx_kubernetes"
	imageKey      = "openstackx_image"
	flavorKey     = "openstackx_flavor"
	volumeKey     = "openstackx_volume"
	setupKey      = "openstackx_setup"
	// drainKey is written by [Node]. It tells a later update that the server has one, and whether deleting it drains.
	drainKey = "openstackx_drain"
	// apiServerKey has a digest of a control-plane server's apiServerArgs, if it has any.
	apiServerKey = "openstackx_api_server"
	// openMetadataKey is on a worker that was created with blockMetadata: false.
	openMetadataKey = "openstackx_open_metadata"
	// storedArgsKey says that apiServerArgs have been stored in the cluster since this control-plane server was created.
	storedArgsKey = "openstackx_api_server_stored"
	// localDataKey passes deleteLocalData to [Node], whose Delete has only the previous update's inputs.
	localDataKey = "openstackx_delete_local_data"
	// inPlaceOfKey has the ID of the server that failed to start before this one.
	inPlaceOfKey = "openstackx_in_place_of"
)

// An inventory is what a cluster has in the cloud.
type inventory struct {
	// servers are by their nodes' keys.
	servers map[string]nova.Server
	// all also has a second server of one node.
	all []nova.Server
	// ports are by their names, which are those of their servers.
	ports map[string]neutron.Port
	// usage counts everything but the servers.
	usage quota.Need
	// apiPort has the API's private address.
	apiPort                neutron.Port
	floatingIP, externalID string
}

func listInventory(cloud server.Cloud, clusterTag string) (existing inventory, err error) {
	client, err := nova.For(cloud.Session)
	if err != nil {
		return existing, err
	}
	servers, err := client.Servers(cloud.Ctx, url.Values{"tags": {clusterTag}})
	if err != nil {
		return existing, err
	}
	serverGroupID, err := client.FindServerGroup(cloud.Ctx, clusterTag)
	if err != nil {
		return existing, err
	}
	network, err := neutron.ListInventory(cloud.Ctx, cloud.Session, clusterTag)
	if err != nil {
		return existing, err
	}
	existing.usage = network.Usage()
	if serverGroupID != "" {
		existing.usage[quota.ServerGroups] = 1
	}
	for _, router := range network.Routers {
		existing.externalID = router.GatewayInfo.NetworkID
	}
	for _, address := range network.FloatingIPs {
		existing.floatingIP, existing.externalID = address.FloatingIP, address.FloatingNetworkID
	}
	err = existing.addServers(clusterTag, servers, network.Ports)
	return existing, err
}

// addServers compares Nova's listing with Neutron's: Nova leaves out the servers of a cell that is down, and a cluster
// that seems to have no servers would be initialised again.
func (i *inventory) addServers(clusterTag string, servers []nova.Server, ports []neutron.Port) error {
	i.setServers(slices.DeleteFunc(servers, func(s nova.Server) bool { return s.Metadata[nodeKey] == "" }))
	i.ports = map[string]neutron.Port{}
	listed := map[string]bool{}
	for _, s := range i.all {
		listed[s.ID] = true
	}
	for _, port := range ports {
		i.ports[port.Name] = port
		if strings.HasSuffix(port.Name, apiPortSuffix) && len(port.FixedIPs) > 0 {
			i.apiPort = port
		} else if strings.HasPrefix(port.DeviceOwner, "compute:") && !listed[port.DeviceID] {
			return fmt.Errorf("the cluster's port %s belongs to the server %s, which Nova does not list with the tag %s "+
				"and the metadata %s; restore those if they were removed, or try again when all of Nova's cells are up",
				port.Name, port.DeviceID, clusterTag, nodeKey)
		}
	}
	return nil
}

func (i *inventory) setServers(all []nova.Server) {
	i.all, i.servers = all, map[string]nova.Server{}
	for _, s := range all {
		// Of two servers for one node, the one that has run counts.
		if earlier, taken := i.servers[s.Metadata[nodeKey]]; !taken || nova.NeverStarted(earlier) {
			i.servers[s.Metadata[nodeKey]] = s
		}
	}
}

func inControlPlane(s nova.Server) bool { return s.Metadata[roleKey] == controlPlanePool }

func mayLoseLocalData(s nova.Server) bool { return s.Metadata[localDataKey] == "true" }

func removalOf(s nova.Server) rollout.Removal {
	switch s.Metadata[drainKey] {
	case "true":
		return rollout.Drained
	case "false":
		return rollout.Undrained
	}
	return rollout.Unrecorded
}

func (i inventory) nodes() (nodes []rollout.Node) {
	for _, key := range slices.Sorted(maps.Keys(i.servers)) {
		s := i.servers[key]
		nodes = append(nodes, rollout.Node{
			Key: key, ControlPlane: inControlPlane(s), Generation: s.Metadata[generationKey],
			NeverStarted: nova.NeverStarted(s), Removal: removalOf(s),
		})
	}
	return nodes
}

// machineOf returns what a server was made from, and the size that it has now.
func machineOf(s nova.Server) machine {
	volumeSize, _ := strconv.Atoi(s.Metadata[volumeKey])
	return machine{s.Metadata[imageKey], s.Metadata[flavorKey], server.SizeOf(s, volumeSize)}
}
