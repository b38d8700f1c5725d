// Package nodes boots a cluster's user data on real guests, with real containerd, kubelet and kubeadm.
package nodes

import (
	"encoding/json"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/openstackx/pulumi-openstackx/tests/support/cli"
	"github.com/openstackx/pulumi-openstackx/tests/support/kubeadmrig"
	"github.com/openstackx/pulumi-openstackx/tests/support/lab"
)

// A node's user data names its Neutron addresses, which no guest may use. So the test starts the guests in Nova's place,
// and moves those addresses to a link between two guests. The first guest also has a loopback port that leads to its API.
const link = "198.18.1."

var neutron = strings.TrimSuffix(kubeadmrig.Cidr, "0/24")

type machines struct {
	t       *testing.T
	project *lab.Cloud
	// api is the loopback address, and cable the socket that joins the two guests.
	api, cable string
	// folders has the files of each server's guest, by the server's ID.
	folders map[string]string
}

func newMachines(t *testing.T, project *lab.Cloud) *machines {
	lab.Exclusive(t, "guests")
	lab.Need(t, "kubernetes", "bubblewrap", "qemu-img", "qemu-system", "node-image")
	free, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	require.NoError(t, free.Close())
	return &machines{t, project, free.Addr().String(), filepath.Join(t.TempDir(), "cable"), map[string]string{}}
}

// up deploys, and boots each server that appears.
func (m *machines) up(stack *cli.Stack) cli.Result {
	ended := make(chan cli.Result, 1)
	go func() { ended <- stack.Try("up") }()
	for {
		select {
		case result := <-ended:
			require.NoError(m.t, result.Err, "%s\n%s", result.Output, m.consoles())
			return result
		case <-time.After(3 * time.Second):
			for name, server := range kubeadmrig.Servers(m.t, m.project) {
				if id := server.String("id"); server.String("status") == "ACTIVE" && m.folders[id] == "" {
					m.boot(name, id)
				}
			}
			require.NotContains(m.t, m.consoles(), "openstackx: FAILED")
		}
	}
}

func (m *machines) boot(name, id string) {
	folder, first := m.t.TempDir(), len(m.folders) == 0
	m.folders[id] = folder
	port := lab.List(m.t, m.project.Network, "ports?device_id="+id, "ports")[0]
	address := strings.Replace(port.Objects("fixed_ips")[0].String("ip_address"), neutron, link, 1)
	ownMAC, linkMAC := "52:54:00:00:00:01", fmt.Sprintf("52:54:00:00:01:%02x", len(m.folders))
	m.writeConfigDrive(folder, strings.ReplaceAll(kubeadmrig.StoredUserData(m.t, id).Text, neutron, link), map[string]lab.Object{
		"meta_data.json": {"uuid": id, "name": name, "hostname": name},
		"network_data.json": {
			"links": []lab.Object{
				{"id": "own", "type": "phy", "ethernet_mac_address": ownMAC}, {"id": "link", "type": "phy", "ethernet_mac_address": linkMAC},
			},
			"networks": []lab.Object{{"id": "own", "link": "own", "type": "ipv4_dhcp"}, {
				"id": "link", "link": "link", "type": "ipv4", "ip_address": address, "netmask": "255.255.255.0",
				// Nobody has the gateway's address. kubeadm and kube-vip find their card by the default route.
				"routes": []lab.Object{{"network": "0.0.0.0", "netmask": "0.0.0.0", "gateway": link + "1"}},
			}},
		},
	})
	lab.Run(m.t, lab.Command(m.t, "qemu-img", "create", "-q", "-f", "qcow2", "-F", "qcow2",
		"-b", lab.Path(".lab/tools/node-image/lab-node.qcow2"), filepath.Join(folder, "disk.qcow2"), "8G"))

	own, cpus, server := "user,id=own,restrict=on,ipv6=off,net=198.18.0.0/24", "1", "off"
	if first {
		own, cpus, server = own+",hostfwd=tcp:"+m.api+"-:6443", "2", "on"
	}
	qemu := lab.Command(m.t, "qemu-system-x86_64", "-nodefaults", "-display", "none", "-uuid", id,
		"-accel", "tcg,thread=multi", "-cpu", "Westmere", "-smp", cpus, "-m", "3072", "-serial", "file:console.log",
		"-drive", "if=virtio,format=qcow2,cache=unsafe,file=disk.qcow2", "-drive", "if=virtio,format=raw,readonly=on,file=drive.iso",
		"-netdev", own, "-device", "virtio-net-pci,netdev=own,romfile=,mac="+ownMAC,
		"-netdev", "stream,id=link,addr.type=unix,addr.path="+m.cable+",server="+server,
		"-device", "virtio-net-pci,netdev=link,romfile=,mac="+linkMAC, "-device", "virtio-rng-pci")
	qemu.Dir, qemu.Stderr, qemu.SysProcAttr = folder, os.Stderr, &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	require.NoError(m.t, qemu.Start())
	m.t.Cleanup(func() {
		_ = qemu.Process.Kill()
		_ = qemu.Wait()
	})
}

func (m *machines) writeConfigDrive(folder, userData string, documents map[string]lab.Object) {
	files := filepath.Join(folder, "drive/openstack/latest")
	require.NoError(m.t, os.MkdirAll(files, 0o700))
	require.NoError(m.t, os.WriteFile(filepath.Join(files, "user_data"), []byte(userData), 0o600))
	for name, document := range documents {
		text, err := json.Marshal(document)
		require.NoError(m.t, err)
		require.NoError(m.t, os.WriteFile(filepath.Join(files, name), text, 0o600))
	}
	lab.Run(m.t, lab.Command(m.t, "genisoimage", "-quiet", "-J", "-r", "-V", "config-2",
		"-o", filepath.Join(folder, "drive.iso"), filepath.Join(folder, "drive")))
}

var reported = regexp.MustCompile(`openstackx: [^\r\n]*`)

func (m *machines) console(serverID string) string {
	text, _ := os.ReadFile(filepath.Join(m.folders[serverID], "console.log"))
	return string(text)
}

func (m *machines) consoles() (all string) {
	for id := range m.folders {
		all += "--- the console of " + id + "\n" + m.console(id)
	}
	return all
}
