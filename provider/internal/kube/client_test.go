package kube

import (
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/openstackx/pulumi-openstackx/provider/internal/fetch/retry"
)

var flavor = Ref{APIVersion: "example.org/v1", Resource: "flavors", Namespace: "a", Name: "b"}

type named struct{ Metadata metav1.ObjectMeta }

// script answers each request with the next handler, and repeats the last.
func script(t *testing.T, handlers ...http.HandlerFunc) (*Client, *atomic.Int32) {
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		handlers[min(int(requests.Add(1)), len(handlers))-1](w, r)
	}))
	t.Cleanup(server.Close)
	client, err := NewClient(&rest.Config{Host: server.URL}, retry.Policy{Retries: 8, FirstWait: 1, LongestWait: 1, Timeout: 2 * time.Second})
	require.NoError(t, err)
	return client, &requests
}

func answer(code int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		if strings.HasPrefix(body, "{") {
			w.Header().Set("Content-Type", "application/json")
		}
		w.WriteHeader(code)
		fmt.Fprint(w, body)
	}
}

// refuse answers as the API server itself does.
func refuse(code int, message string) http.HandlerFunc {
	reason := strings.ReplaceAll(http.StatusText(code), " ", "")
	const status = `{"kind": "Status", "apiVersion": "v1", "status": "Failure", "code": %d, "reason": %q, "message": %q}`
	return answer(code, fmt.Sprintf(status, code, reason, message))
}

var anObject = answer(200, `{"kind": "Flavor"}`)

func reset(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }

func cutShort(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Length", "100")
	fmt.Fprint(w, "{}")
}

func TestAnApplyOutlastsAFlakyServer(t *testing.T) {
	stall := func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		<-r.Context().Done()
	}
	client, requests := script(t, answer(401, ""), answer(429, ""), answer(500, ""), answer(502, ""), answer(503, ""), answer(504, ""), reset, cutShort, stall,
		func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			anObject(w, r)
			assert.Equal(t, `PATCH /apis/example.org/v1/namespaces/a/flavors/b {"a":1}`, r.Method+" "+r.URL.Path+" "+string(body))
		})
	require.NoError(t, client.Apply(t.Context(), flavor, map[string]int{"a": 1}))
	assert.EqualValues(t, 10, requests.Load())
}

func TestARefusalIsExplainedAndNotRetried(t *testing.T) {
	client, requests := script(t, refuse(403, "User cannot patch flavors"))
	assert.ErrorContains(t, client.Apply(t.Context(), flavor, nil), "flavors a/b: User cannot patch flavors (403)")
	assert.EqualValues(t, 1, requests.Load())
}

func TestOnlyTheAPIServerCanSayThatSomethingIsGone(t *testing.T) {
	bare := answer(404, "404 page not found")
	for name, test := range map[string]struct {
		gone    bool
		answers []http.HandlerFunc
	}{
		"its own answer":         {true, []http.HandlerFunc{refuse(404, "")}},
		"a group that it lacks":  {true, []http.HandlerFunc{bare, answer(200, `{"kind": "APIGroupList", "groups": [{"name": "apps"}]}`)}},
		"a gateway's 404":        {false, []http.HandlerFunc{bare}},
		"a gateway's 404, once":  {false, []http.HandlerFunc{bare, answer(200, `{"kind": "APIGroupList", "groups": [{"name": "example.org"}]}`)}},
		"a server that is down":  {false, []http.HandlerFunc{answer(503, "")}},
		"an expired token":       {false, []http.HandlerFunc{answer(401, "")}},
		"a portal's login page":  {false, []http.HandlerFunc{answer(200, "<html>")}},
		"a redirect to anywhere": {false, []http.HandlerFunc{http.RedirectHandler("/login", http.StatusFound).ServeHTTP, anObject}},
	} {
		client, _ := script(t, test.answers...)
		object, err := Get[named](t.Context(), client, flavor)
		assert.Nil(t, object, name)
		assert.Equal(t, test.gone, err == nil, "%s: %v", name, err)
	}
}

func TestAListingIsWholeOrAnError(t *testing.T) {
	first := answer(200, `{"kind": "FlavorList", "apiVersion": "example.org/v1", "metadata": {"continue": "next"}, "items": [{}]}`)
	client, _ := script(t, first, cutShort, func(w http.ResponseWriter, r *http.Request) {
		assert.Equal(t, "next", r.FormValue("continue"))
		answer(200, `{"kind": "FlavorList", "apiVersion": "example.org/v1", "items": [{}, {}]}`)(w, r)
	})
	all, err := List[named](t.Context(), client, flavor, "")
	require.NoError(t, err)
	assert.Len(t, all, 3)

	for _, second := range []http.HandlerFunc{answer(410, ""), refuse(404, ""), answer(200, "{}"), anObject, reset} {
		client, _ = script(t, first, second)
		all, err = List[named](t.Context(), client, flavor, "")
		assert.Error(t, err)
		assert.Empty(t, all)
	}
}

func TestAKubeconfigIsTextOrAPathOrTheEnvironments(t *testing.T) {
	const text = `
current-context: a
contexts: [{name: a, context: {cluster: a}}, {name: b, context: {cluster: b}}]
clusters: [{name: a, cluster: {server: "https://127.0.0.1:1"}}, {name: b, cluster: {server: "https://127.0.0.1:2"}}]
`
	path := filepath.Join(t.TempDir(), "config")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	t.Setenv("KUBECONFIG", path)
	t.Setenv("KUBERNETES_SERVICE_HOST", "")
	for given, port := range map[[3]string]string{{text}: "1", {path, "b"}: "2", {""}: "1", {"", "", "b"}: "2"} {
		client, err := Connection{Kubeconfig: given[0], Context: given[1], Cluster: given[2]}.Client()
		require.NoError(t, err)
		assert.Equal(t, "127.0.0.1:"+port, client.host)
	}

	_, err := Connection{Kubeconfig: "users: *hunter2"}.Client()
	require.ErrorContains(t, err, "neither the path of an existing file nor")
	assert.NotContains(t, err.Error(), "hunter2")
	t.Setenv("KUBECONFIG", os.DevNull)
	_, err = Connection{}.Client()
	assert.ErrorContains(t, err, "no Kubernetes cluster is configured")
}

func TestObjectNamesAreValidStableAndDistinct(t *testing.T) {
	assert.Equal(t, "scs-2v-4-20s-025d7da8dcc5", ObjectName("SCS-2V-4-20s", "organization/infra/prod/flavors"))
	assert.NotEqual(t, ObjectName("a", "b"), ObjectName("a", "c"))

	random, letters := rand.New(rand.NewPCG(1, 2)), []rune("aA1.-_ :ü字")
	texts := map[string]string{}
	for range 5000 {
		var text strings.Builder
		for range random.IntN(3) * random.IntN(40) {
			text.WriteRune(letters[random.IntN(len(letters))])
		}
		name := ObjectName(text.String())
		require.True(t, IsDNSLabel(name+"-check"), name)
		if earlier, seen := texts[name]; seen {
			require.Equal(t, earlier, text.String())
		}
		texts[name] = text.String()
	}
}

func TestOnlyAMissingNamespaceIsMade(t *testing.T) {
	for code, wantRequests := range map[int]int32{200: 1, 403: 1, 404: 2} {
		first := refuse(code, "")
		if code == http.StatusOK {
			first = anObject
		}
		client, requests := script(t, first, anObject)
		require.NoError(t, client.EnsureNamespace(t.Context(), "a"))
		assert.Equal(t, wantRequests, requests.Load(), code)
	}
}

func TestOnlyThePolicyDecidesOnRetries(t *testing.T) {
	busy := func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Retry-After", "0")
		w.WriteHeader(http.StatusTooManyRequests)
	}
	for _, failure := range []http.HandlerFunc{busy, reset} {
		client, requests := script(t, failure)
		_, err := Get[named](t.Context(), client, flavor)
		require.Error(t, err)
		assert.EqualValues(t, 9, requests.Load())
	}
}

func TestAnEvictionNamesThePodByUID(t *testing.T) {
	client, _ := script(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		assert.Equal(t, "POST /api/v1/namespaces/a/pods/b/eviction", r.Method+" "+r.URL.Path)
		assert.Contains(t, string(body), `"preconditions":{"uid":"c"}`)
		answer(201, `{"kind": "Status", "apiVersion": "v1", "status": "Success", "code": 201}`)(w, r)
	})
	assert.NoError(t, client.Evict(t.Context(), metav1.ObjectMeta{Namespace: "a", Name: "b", UID: "c"}))
}
