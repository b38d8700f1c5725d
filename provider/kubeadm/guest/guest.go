// Package guest writes the user data that turns a server into a node of a kubeadm cluster.
package guest

import (
	_ "embed"
	"fmt"
	"maps"
	"net"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/openstackx/pulumi-openstackx/provider/internal/fetch"
	"github.com/openstackx/pulumi-openstackx/provider/internal/server/cloudinit"
	"github.com/openstackx/pulumi-openstackx/provider/kubeadm/pki"
)

var (
	//go:embed boot.sh
	bootScript string
	//go:embed prepare.sh
	prepareScript string
	//go:embed block-metadata.sh
	blockMetadata string

	commentLine = regexp.MustCompile(`(?m)^ *# .*\n`)
)

// withoutComments leaves more of Nova's limit on user data to the user.
func withoutComments(script string) string { return commentLine.ReplaceAllString(script, "") }

const (
	// APIPort is where API servers listen.
	APIPort = 6443
	// User is the account that the SSH keys log in to.
	User = "kube"
	// ConsolePrefix starts each line in which a node reports its progress.
	ConsolePrefix = "openstackx: "

	folder = "/etc/openstackx/"
)

// A Cluster is what all nodes have in common.
type Cluster struct {
	Name        string
	Version     Version
	Authorities pki.Authorities
	// Address moves between the control-plane nodes. Clients may also know the API by OtherNames.
	Address    string
	OtherNames []string

	PodCIDR, ServiceCIDR string
	CNI                  string
	// CNIManifest replaces the CNI's own URL.
	CNIManifest string

	// Prepared says that the image has containerd and the Kubernetes packages.
	Prepared                                         bool
	PackageRepository, ImageRepository, KubeVIPImage string
	KubeletArgs, APIServerArgs                       map[string]string
	SSHKeys                                          []string
	// PackageKey is a URL or armored text. If it is empty, the key comes from PackageRepository.
	PackageKey string
	// UserData is the user's own script or cloud-config.
	UserData string
	// Schedulable lets workloads run on the control plane.
	Schedulable bool
	// ReadyTimeout is how long the update waits for a node.
	ReadyTimeout time.Duration
}

// A Role is how a server becomes a node.
type Role string

// Only the FirstNode runs `kubeadm init`. Whatever replaces it joins as ControlPlane.
const (
	FirstNode    Role = "founder"
	ControlPlane Role = "control-plane"
	Worker       Role = "worker"
)

// A Node is one server.
type Node struct {
	Name, Address string
	Role          Role
	Labels        map[string]string
	Taints        []Taint
	// OpenMetadata leaves the metadata service reachable.
	OpenMetadata bool
}

// URL returns that of an API server at a host.
func URL(host string) string { return "https://" + net.JoinHostPort(host, strconv.Itoa(APIPort)) }

// Render returns a node's user data, which initialises or joins the cluster only within the lifetime, and warnings about
// the user's part of it.
func (c Cluster) Render(node Node, now time.Time, lifetime time.Duration) (userData string, warnings []string, err error) {
	extra, err := cloudinit.ParseExtra(c.UserData)
	if err != nil {
		return "", nil, err
	}
	files, err := c.files(node, now, lifetime)
	if err != nil {
		return "", nil, err
	}
	config := cloudinit.Config{
		DisableRoot: new(true), SSHPasswords: new(false),
		Commands: [][]string{{"bash", folder + "boot.sh"}},
	}
	if !node.OpenMetadata {
		config.BootCommands = [][]string{{"sh", "-c", withoutComments(blockMetadata)}}
	}
	if len(c.SSHKeys) > 0 {
		config.Users = []cloudinit.User{{
			Name: User, Shell: "/bin/bash", Sudo: "ALL=(ALL) NOPASSWD:ALL", LockPassword: true, AuthorizedKeys: c.SSHKeys,
		}}
	}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		config.Files = append(config.Files, cloudinit.File{Path: folder + name, Permissions: "0600", Content: files[name]})
	}
	return config.Render(extra)
}

func (c Cluster) files(node Node, now time.Time, lifetime time.Duration) (files map[string]string, err error) {
	files = map[string]string{"boot.sh": withoutComments(bootScript), "settings": c.settings(node, now.Add(lifetime))}
	if !c.Prepared {
		files["prepare.sh"] = withoutComments(prepareScript)
	}
	if c.PackageKey != "" && !fetch.IsURL(c.PackageKey) {
		files["package-key.asc"] = c.PackageKey
	}
	files["kubeadm.yaml"], err = c.kubeadmConfig(node)
	if err != nil {
		return nil, err
	}
	if node.Role != FirstNode {
		files["join.conf"], err = c.joinCredentials(node, now, lifetime)
		if err != nil {
			return nil, err
		}
	}
	if node.Role != Worker {
		for name, content := range c.Authorities.Files() {
			files["pki/"+name] = content
		}
		files["kube-vip.yaml"], err = c.kubeVIP(node)
	}
	return files, err
}

// joinCredentials are a certificate and not a token, because signing one needs no way into the cluster.
func (c Cluster) joinCredentials(node Node, now time.Time, lifetime time.Duration) (string, error) {
	ca := c.Authorities.Kubernetes
	client, err := ca.Issue("system:bootstrap:"+node.Name, pki.JoinGroup, now, lifetime)
	if err != nil {
		return "", err
	}
	return pki.Kubeconfig{Cluster: c.Name, User: "join", URL: URL(c.Address), CA: ca.Public, Client: client}.Render()
}

// settings returns the scripts' variables.
func (c Cluster) settings(node Node, deadline time.Time) string {
	network := PodNetworks[c.CNI]
	if c.CNIManifest != "" {
		network = PodNetwork{Manifest: c.CNIManifest}
	}
	values := map[string]string{
		"ROLE": string(node.Role), "VERSION": c.Version.String(), "DEADLINE": strconv.FormatInt(deadline.Unix(), 10),
		"PACKAGES": strings.TrimRight(c.PackageRepository, "/"), "IMAGES": c.ImageRepository, "PACKAGE_KEY_URL": "",
	}
	if fetch.IsURL(c.PackageKey) {
		values["PACKAGE_KEY_URL"] = c.PackageKey
	}
	if node.Role == FirstNode {
		maps.Copy(values, map[string]string{
			"API_ADDRESS": c.Address, "API_PORT": strconv.Itoa(APIPort),
			"CNI": c.CNI, "CNI_URL": network.Manifest, "CNI_SHA256": network.SHA256, "POD_CIDR": c.PodCIDR,
		})
	}
	var text strings.Builder
	for _, name := range slices.Sorted(maps.Keys(values)) {
		fmt.Fprintf(&text, "export %s='%s'\n", name, strings.ReplaceAll(values[name], "'", `'\''`))
	}
	return text.String()
}
