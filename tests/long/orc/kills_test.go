// Package orc has the long tests of OrcBootstrap and of the catalogs' ORC back end.
package orc

import (
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/openstackx/pulumi-openstackx/tests/support/cli"
	"github.com/openstackx/pulumi-openstackx/tests/support/faultproxy"
	"github.com/openstackx/pulumi-openstackx/tests/support/lab"
	"github.com/openstackx/pulumi-openstackx/tests/support/orcrig"
	"github.com/openstackx/pulumi-openstackx/tests/support/seriesrig"
)

// A sweep kills a stack's runs, each after the first write to Kubernetes or Keystone that it has not killed one at.
type sweep struct {
	victim *seriesrig.Victim
	// only limits the sweep to the paths that match it.
	only string
	// recovered, if set, is called after the recovery from each kill.
	recovered func()

	lock   sync.Mutex
	killed map[string]bool
	// inRun counts this run's writes by kind. It is nil once the run is killed, and between runs.
	inRun map[string]int
	last  string
}

var random = regexp.MustCompile(`-[a-z2-7]{6}$|[0-9a-f]{32}`)

// wrote is called before the response to a write is passed on. It reports whether it has killed the run.
func (s *sweep) wrote(method, path string) bool {
	s.lock.Lock()
	defer s.lock.Unlock()
	if s.inRun == nil || !regexp.MustCompile(s.only).MatchString(path) {
		return false
	}
	kind := method + " " + random.ReplaceAllString(path, "*")
	s.inRun[kind]++
	write := fmt.Sprintf("%s (%d)", kind, s.inRun[kind])
	if s.killed[write] {
		return false
	}
	s.killed[write], s.last, s.inRun = true, write, nil
	s.victim.Signal(os.Kill)
	return true
}

// run repeats a command until it gets through.
func (s *sweep) run(t *testing.T, command string) {
	s.killed = map[string]bool{}
	for {
		s.lock.Lock()
		s.inRun, s.last = map[string]int{}, ""
		s.lock.Unlock()
		// With one step at a time, the kill leaves no other request in doubt.
		err := s.victim.Run(command, "--parallel", "1")
		s.lock.Lock()
		last := s.last
		s.inRun = nil
		s.lock.Unlock()
		if last == "" {
			require.NoError(t, err)
			require.NotEmpty(t, s.killed)
			return
		}
		t.Logf("%s: killed after %s", command, last)
		s.victim.Recover()
		if s.recovered != nil {
			s.recovered()
		}
	}
}

func newSweep(t *testing.T, cloud *lab.Cloud, program string) (*sweep, *cli.Stack) {
	s := &sweep{}
	keystone := faultproxy.New(t, cloud)
	keystone.Inject(faultproxy.Fault{
		Match: faultproxy.Match{Service: "identity", Writes: true}, Times: faultproxy.Always, Applied: true,
		Do: func(request faultproxy.Request) { s.wrote(request.Method, request.Path) },
	})

	config, err := clientcmd.BuildConfigFromFlags("", lab.Getenv(t, "KUBECONFIG"))
	require.NoError(t, err)
	address, err := url.Parse(config.Host)
	require.NoError(t, err)
	cluster := httputil.NewSingleHostReverseProxy(address)
	cluster.ErrorLog, cluster.FlushInterval = log.New(io.Discard, "", 0), -1
	cluster.Transport, err = rest.TransportFor(config)
	require.NoError(t, err)
	cluster.ModifyResponse = func(response *http.Response) error {
		request := response.Request
		applied := request.Method != http.MethodGet && response.StatusCode < 300 && !request.URL.Query().Has("dryRun")
		if applied && s.wrote(request.Method, request.URL.Path) {
			response.StatusCode = http.StatusForbidden // the orphaned plugin must not go on
		}
		return nil
	}
	front := httptest.NewServer(cluster)
	t.Cleanup(func() { front.CloseClientConnections(); front.Close() })

	stack := cli.YAML(t, keystone.Cloud, program)
	s.victim = &seriesrig.Victim{Stack: stack}
	// Every copy of the stack must use it, the one that cleans up too.
	stack.Must("config", "set", "kubernetes:kubeconfig", stack.WriteFile("kubeconfig", fmt.Sprintf(
		"{apiVersion: v1, kind: Config, current-context: c, contexts: [{name: c, context: {cluster: c}}], "+
			"clusters: [{name: c, cluster: {server: %q}}]}", front.URL)))
	return s, stack
}

func bootstrap(properties string, args ...any) string {
	return "resources: {orc: {type: 'openstackx:OrcBootstrap', properties: {" + fmt.Sprintf(properties, args...) + "}}}"
}

func TestKilledAtEveryWrite(t *testing.T) {
	lab.Exclusive(t, "orc")
	installer := bootstrap("manifest: %q", orcrig.Manifest())
	kubectl := orcrig.Kubectl
	expect := func(t *testing.T, cloud *lab.Cloud, namespace string, count int) (credentials []lab.Object) {
		t.Helper()
		credentials = lab.List(t, cloud.Identity, "users/"+cloud.UserID+"/application_credentials", "application_credentials")
		assert.Len(t, credentials, count)
		assert.Len(t, strings.Fields(kubectl(t, "get", "flavors,secrets", "--namespace", namespace, "--output=name")), count)
		return credentials
	}

	t.Run("of the credentials", func(t *testing.T) {
		cli.YAML(t, lab.NewProject(t), installer).Up()
		cloud, namespace := lab.NewProject(t), lab.Unique("orc")
		t.Cleanup(func() { kubectl(t, "delete", "namespace", namespace, "--wait=false", "--ignore-not-found") })
		const properties = "install: false, namespace: %s, credentialGeneration: %d"
		sweep, stack := newSweep(t, cloud, bootstrap(properties, namespace, 1))
		sweep.run(t, "up")
		first := expect(t, cloud, namespace, 1)

		stack.Program(bootstrap(properties, namespace, 2))
		sweep.run(t, "up")
		assert.NotEqual(t, first, expect(t, cloud, namespace, 1))
		stack.ExpectNoChanges()

		sweep.run(t, "destroy")
		expect(t, cloud, namespace, 0)

		stack.Program(bootstrap(properties+", secretName: openstack-clouds", namespace, 1))
		sweep.run(t, "up")
		expect(t, cloud, namespace, 1)
		stack.Destroy()
		expect(t, cloud, namespace, 0)
	})

	t.Run("of a CRD and the controller, which is changed later", func(t *testing.T) {
		sweep, stack := newSweep(t, lab.NewProject(t), installer)
		sweep.only = "/deployments/|/customresourcedefinitions/flavors"
		// The state shows an import only until the next update.
		var imported []any
		sweep.recovered = func() {
			for _, resource := range stack.Resources() {
				imported = append(imported, resource["importID"])
			}
		}
		sweep.run(t, "up")
		assert.Contains(t, imported, "flavors.openstack.k-orc.cloud", "the current plugin refuses to create a CRD that exists")
		stack.ExpectNoChanges()
		const image = "mirror.example.org/openstack-resource-controller:v2.6.0"
		stack.Program(strings.Replace(installer, "manifest:", "controllerImage: '"+image+"', manifest:", 1))
		stack.Up()
		assert.Contains(t, kubectl(t, "get", "deployments", "--namespace=orc-system", "--output=wide"), image)
	})

	t.Run("of the installer", func(t *testing.T) {
		cloud := lab.NewProject(t)
		sweep, stack := newSweep(t, cloud, installer)
		sweep.run(t, "up")
		expect(t, cloud, "orc-system", 1)
		stack.ExpectNoChanges()
		sweep.run(t, "destroy")
		assert.NotRegexp(t, `k-orc|/orc-(manager|metrics)`, kubectl(t, "get", "crds,clusterroles,clusterrolebindings", "--output=name"))
	})
}
