package orc

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"path"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/rest"

	"github.com/openstackx/pulumi-openstackx/provider/internal/catalog"
	"github.com/openstackx/pulumi-openstackx/provider/internal/fetch/retry"
	"github.com/openstackx/pulumi-openstackx/provider/internal/kube"
)

// These tests are for states that the real ORC of the end-to-end tests reaches only slowly, or not on demand.

// A fakeCluster keeps the objects that it is sent, each with the status that react gives it.
type fakeCluster struct {
	sync.Mutex
	objects map[string]fields
	react   func(name string) fields
	// deleted has the onDelete that each managed object had when it went.
	deleted map[string]any
}

func (f *fakeCluster) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	f.Lock()
	defer f.Unlock()
	w.Header().Set("Content-Type", "application/json")
	name := path.Base(r.URL.Path)
	var sent fields
	_ = json.NewDecoder(r.Body).Decode(&sent)
	switch object := f.objects[name]; {
	case strings.Contains(r.Header.Get("Content-Type"), "apply"):
		sent["status"], f.objects[name] = f.react(name), sent
		fmt.Fprint(w, `{"kind": "Flavor"}`)
	case object == nil:
		w.WriteHeader(http.StatusNotFound)
		fmt.Fprint(w, `{"kind": "Status", "apiVersion": "v1", "status": "Failure", "reason": "NotFound", "code": 404}`)
	case r.Method == http.MethodPatch:
		maps.Copy(dig(object, "spec"), dig(sent, "spec"))
		object["metadata"] = sent["metadata"]
		fmt.Fprint(w, `{"kind": "Flavor"}`)
	case r.Method == http.MethodDelete:
		if options := dig(object, "spec", "managedOptions"); options != nil {
			f.deleted[name] = options["onDelete"]
		}
		delete(f.objects, name)
	default:
		object["kind"] = "Flavor"
		_ = json.NewEncoder(w).Encode(object)
	}
}

func progressing(status, reason, message string) fields {
	return fields{"conditions": []fields{{"type": "Progressing", "status": status, "reason": reason, "message": message}}}
}

var (
	nothingFound = progressing("True", "Progressing", "Waiting for OpenStack resource to be created externally")
	available    = fields{"id": "new", "conditions": []fields{
		{"type": "Progressing", "status": "False", "reason": "Success"}, {"type": "Available", "status": "True"},
	}}
	small = object{
		Kind: catalog.Flavor, Name: "small", Credentials: catalog.OrcCredentialsRef{Namespace: "a", SecretName: "b", CloudName: "c"},
		Resource: fields{"name": "small", "ram": 1024.0, "isPublic": true},
	}
)

func start(t *testing.T, ofCheck, ofObject fields) (*Controller, *fakeCluster) {
	cluster := &fakeCluster{objects: map[string]fields{}, deleted: map[string]any{}, react: func(name string) fields {
		if strings.HasSuffix(name, checkSuffix) {
			return ofCheck
		}
		return ofObject
	}}
	server := httptest.NewServer(cluster)
	t.Cleanup(server.Close)
	client, err := kube.NewClient(&rest.Config{Host: server.URL}, retry.Default)
	require.NoError(t, err)
	const brief = 20 * time.Millisecond
	limits := timeouts{permanent: brief, transient: brief, silent: brief, total: time.Minute, poll: brief}
	return &Controller{client: client, timeouts: limits, status: func(string) {}}, cluster
}

func TestWaitingEndsWhenItIsHopeless(t *testing.T) {
	for want, status := range map[string]fields{
		"check that its controller is running":    nil,
		"ORC reports: Waiting for Secret/b to be": progressing("True", "Progressing", "Waiting for Secret/b to be created"),
		"set `caCert`":                           progressing("True", "TransientError", "authentication err: x509: unknown authority"),
		"must work from inside the cluster":      progressing("True", "TransientError", "authentication err: no such host"),
		"requesting https://example.org/a.img":   progressing("True", "TransientError", "requesting https://example.org/a.img?signature=hunter2"),
		"there are several of that name; rename": progressing("False", "InvalidConfiguration", "found more than one matching OpenStack resource"),
		"its ram is 2048, not 1024":              {"id": "theirs", "resource": fields{"ram": 2048, "isPublic": true}},
	} {
		controller, cluster := start(t, status, nil)
		result, err := controller.ensure(t.Context(), small, true, "")
		require.ErrorContains(t, err, want)
		assert.NotContains(t, err.Error(), "hunter2")
		assert.False(t, result.Exists)
		assert.Empty(t, cluster.objects, want)
	}
}

func TestAnObjectThatOrcNeverMadeDeletesNothing(t *testing.T) {
	controller, cluster := start(t, nothingFound, progressing("False", "InvalidConfiguration", "got 409 instead"))
	_, err := controller.ensure(t.Context(), small, false, "")
	require.ErrorContains(t, err, `flavor "small": ORC reports: got 409`)
	assert.Equal(t, map[string]any{"small": "detach"}, cluster.deleted)
}

func TestAnUnansweredObjectIsKeptForTheNextRunToFinish(t *testing.T) {
	controller, cluster := start(t, nothingFound, nil)
	result, err := controller.add(t.Context(), small, false)
	require.Error(t, err)
	assert.True(t, result.Exists)

	// By now its own flavor has the name, which is no reason to refuse.
	cluster.react = func(string) fields { return available }
	result, err = controller.add(t.Context(), small, false)
	require.NoError(t, err)
	assert.Equal(t, outcome{"new", true}, result)

	_, err = controller.add(t.Context(), small, false)
	assert.ErrorContains(t, err, "from an earlier stack of this name", "a finished one is somebody's")
	assert.Empty(t, cluster.deleted)
}

func TestAnObjectThatOrcGaveUpOnIsRecreated(t *testing.T) {
	controller, cluster := start(t, nothingFound, available)
	cluster.objects["small"] = fields{"spec": fields{}, "status": progressing("False", "UnrecoverableError", "resource has been deleted from OpenStack")}
	cluster.objects["small-check"] = fields{"status": fields{"id": "stale", "resource": fields{}}}
	result, err := controller.ensure(t.Context(), small, false, "old")
	require.NoError(t, err)
	assert.Equal(t, "new", result.ID)
	assert.Contains(t, cluster.deleted, "small")
}

func TestAnImageWhoseUpdateFailedIsNotTakenForDone(t *testing.T) {
	controller, cluster := start(t, nil, fields{"id": "old", "conditions": []fields{
		{"type": "Progressing", "status": "False", "reason": "InvalidConfiguration", "message": "no"}, {"type": "Available", "status": "True"},
	}})
	cluster.objects["small"] = fields{"status": available}
	_, err := controller.ensure(t.Context(), small, false, "old")
	require.ErrorContains(t, err, "ORC reports: no")
	assert.Empty(t, cluster.deleted)
}

// Two objects that manage one image and differ would have ORC change it back and forth, and then wait for good.
func TestATrialAgreesWithTheObjectThatTakesItsImageOver(t *testing.T) {
	image := object{Kind: catalog.Image, Name: "disk", Credentials: small.Credentials, Resource: fields{
		"name": "disk", "protected": true, "content": fields{"download": fields{"hash": fields{}}},
	}}
	controller, cluster := start(t, nil, nil)
	var trialAtTakeOver fields
	answer := nothingFound
	cluster.react = func(name string) (status fields) {
		if name == image.Name {
			trialAtTakeOver = dig(cluster.objects[name+checkSuffix], "spec", "resource")
		}
		status, answer = answer, available
		return status
	}
	_, err := (&replacement{from: controller, to: controller, old: image, next: image}).run(t.Context())
	require.NoError(t, err)
	assert.Equal(t, dig(cluster.objects[image.Name], "spec", "resource"), trialAtTakeOver)
	assert.Equal(t, true, trialAtTakeOver["protected"])
}

func TestAQuotedResponseHasNoPassword(t *testing.T) {
	const echo = `authentication err: Expected HTTP response code [201], but got 502 instead: you sent {"password":"hunter\u003c2\u003e"}`
	controller, cluster := start(t, progressing("True", "TransientError", echo), nil)
	cluster.objects["b"] = fields{"data": map[string][]byte{cloudsKey: []byte("clouds: {c: {auth: {password: hunter<2>}}}")}}
	controller.status = func(line string) { assert.NotContains(t, line, "hunter") }
	_, err := controller.add(t.Context(), small, false)
	require.ErrorContains(t, err, "got 502 instead")
	assert.NotContains(t, err.Error(), "hunter")
}

func TestAnImageIsNotAdoptedUnverified(t *testing.T) {
	source := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(source.Close)
	controller, _ := start(t, nil, nil)
	image := object{Kind: catalog.Image, Resource: fields{"name": "a", "content": fields{
		"download": fields{"url": source.URL + "/a.raw", "hash": fields{"algorithm": "sha256", "value": strings.Repeat("0", 64)}},
	}}}
	found := match{id: "theirs", resource: fields{"hash": fields{"algorithm": "sha512", "value": "ab"}}}
	assert.ErrorContains(t, controller.verifyAdopted(t.Context(), image, found), "or set allowUnverified")
	image.AllowUnverified = true
	assert.NoError(t, controller.verifyAdopted(t.Context(), image, found))
}
