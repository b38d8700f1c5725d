// Package kubeadmrig plays the guests that the lab does not boot.
//
// For each server it runs the commands of the user data that Nova stored, in a sandbox with an /etc of its own, with
// the API's address moved to loopback. kubeadm, etcd, kube-apiserver and kube-controller-manager are real.
// The kubelet and kube-vip are stand-ins.
package kubeadmrig

import (
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/openstackx/pulumi-openstackx/tests/support/cli"
	"github.com/openstackx/pulumi-openstackx/tests/support/lab"
)

const (
	// Cidr is the range that a fleet's cluster must have.
	Cidr     = subnet + "0/24"
	subnet   = "10.77.0."
	Version  = "1.34.3"
	pollTime = 200 * time.Millisecond
)

// calicoLike has the one variable of Calico's manifest that the first node looks for.
const calicoLike = `apiVersion: v1
kind: PodTemplate
metadata: {name: cni}
template:
  spec:
    containers:
      - name: node
        image: node
        env:
          - name: IP
            value: "autodetect"
`

// A Fleet is the guests of one project's servers.
type Fleet struct {
	// APIURL leads to the API as an SSH tunnel would. Downloads serves packages' keys and, at /cni.yaml and /calico.yaml, manifests.
	APIURL, Downloads string
	// MachineUUID is what the guests report in place of their servers' IDs, as on bare metal.
	MachineUUID string

	t        *testing.T
	project  *lab.Cloud
	loopback string

	mutex   sync.Mutex
	guests  map[string]*Guest
	holding sync.Once
	// etcdPod is the first node's manifest, which the others' members start from too.
	etcdPod atomic.Pointer[lab.Object]
}

// New returns a fleet that has no guests yet.
func New(t *testing.T, project *lab.Cloud) *Fleet {
	lab.Need(t, "kubernetes", "bubblewrap", "gnupg")
	key := NewSigningKey(t).Public(t, 10*Year)
	f := &Fleet{t: t, project: project, loopback: fmt.Sprintf("127.%d.%d.1", 1+rand.N(250), rand.N(250)), guests: map[string]*Guest{}}
	f.APIURL = "https://" + f.forward("127.0.0.1:0")
	downloads := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if request.Method == http.MethodConnect {
			t.Errorf("a guest asked for a connection to %s", request.Host)
			w.WriteHeader(http.StatusForbidden)
		}
		if request.URL.Path == "/core:/stable:/v1.34/deb/Release.key" {
			fmt.Fprint(w, key)
			return
		}
		if request.URL.Path == "/calico.yaml" {
			fmt.Fprint(w, calicoLike)
			return
		}
		fmt.Fprintln(w, `{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "cni"}, "data": {"range": "10.244.0.0/16"}}`)
	}))
	t.Cleanup(downloads.Close)
	f.Downloads = downloads.URL
	return f
}

// Up runs `pulumi up`, while it boots the servers that appear and stops those that vanish.
func (f *Fleet) Up(stack *cli.Stack, flags ...string) cli.Result {
	f.t.Helper()
	var result cli.Result
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		result = stack.Try(append([]string{"up"}, flags...)...)
	}()
	defer func() { <-ended }()
	for {
		select {
		case <-ended:
			f.Follow()
			return result
		case <-time.After(time.Second):
			f.Follow()
		}
	}
}

// MustUp is an [Fleet.Up] that succeeds, and after which every guest has finished its boot.
func (f *Fleet) MustUp(stack *cli.Stack, flags ...string) cli.Result {
	f.t.Helper()
	result := f.Up(stack, flags...)
	require.NoError(f.t, result.Err, result.Output)
	for _, guest := range f.all() {
		require.NoError(f.t, guest.Booted(), guest.Console())
	}
	return result
}

// Follow brings the guests in line with Nova's servers.
func (f *Fleet) Follow() {
	servers := map[string]string{}
	for _, server := range lab.List(f.t, f.project.Compute, "servers?status=ACTIVE", "servers") {
		servers[server.String("id")] = server.String("name")
	}
	for _, guest := range f.all() {
		if _, exists := servers[guest.id]; !exists {
			guest.stop()
			f.mutex.Lock()
			delete(f.guests, guest.id)
			f.mutex.Unlock()
		}
	}
	for id, name := range servers {
		if !slices.ContainsFunc(f.all(), func(g *Guest) bool { return g.id == id }) {
			guest := f.Boot(name, id, StoredUserData(f.t, id), nil)
			f.mutex.Lock()
			f.guests[id] = guest
			f.mutex.Unlock()
			guest.running.Go(guest.kubelet)
		}
	}
}

func (f *Fleet) all() []*Guest {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	return slices.SortedFunc(maps.Values(f.guests), func(a, b *Guest) int { return strings.Compare(a.name, b.name) })
}

// Guest returns the guest of a server by its name.
func (f *Fleet) Guest(name string) *Guest {
	f.t.Helper()
	all := f.all()
	i := slices.IndexFunc(all, func(g *Guest) bool { return g.name == name })
	require.GreaterOrEqual(f.t, i, 0, "no guest is named %s", name)
	return all[i]
}

// ClosedURL returns one on loopback that ends every connection at once, as a tunnel to nothing does.
func (f *Fleet) ClosedURL() string {
	return "https://" + (&Fleet{t: f.t}).forward("127.0.0.1:0")
}

// forward does kube-vip's job: it leads an address to the first control-plane node that works.
func (f *Fleet) forward(address string) string {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		f.t.Error(err)
		return ""
	}
	f.t.Cleanup(func() { listener.Close() })
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go func() {
				defer client.Close()
				for _, guest := range f.all() {
					if guest.holdsLease() && connect(client, guest.api) == nil {
						return
					}
				}
			}()
		}
	}()
	return listener.Addr().String()
}

// connect copies both ways until either side ends.
func connect(client io.ReadWriter, address string) error {
	server, err := net.Dial("tcp", address)
	if err != nil {
		return err
	}
	defer server.Close()
	go func() {
		_, _ = io.Copy(server, client)
		server.Close()
	}()
	_, _ = io.Copy(client, server)
	return nil
}

// Kubectl returns a function that runs kubectl with a kubeconfig, which must succeed.
func Kubectl(t testing.TB, kubeconfig string) func(args ...string) string {
	dir := t.TempDir()
	path := filepath.Join(dir, "kubeconfig")
	require.NoError(t, os.WriteFile(path, []byte(kubeconfig), 0o600))
	return func(args ...string) string {
		t.Helper()
		return strings.TrimSpace(lab.Run(t, Tool(t, "kubectl", append([]string{"--kubeconfig", path, "--cache-dir", dir}, args...)...)))
	}
}

// Tool prepares a run of a program that comes with Kubernetes.
func Tool(t testing.TB, program string, args ...string) *exec.Cmd {
	command := lab.Command(t, program, args...)
	command.Env = []string{"PATH=" + toolPath(t)}
	return command
}

func toolPath(t testing.TB) string {
	return lab.Path(".lab/tools/kubernetes/bin") + ":" + lab.Getenv(t, "PATH")
}
