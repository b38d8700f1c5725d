package openstack

import (
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestMain(m *testing.M) {
	policy.FirstWait, policy.LongestWait = time.Millisecond, 2*time.Millisecond
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); strings.HasPrefix(name, "OS_") {
			_ = os.Unsetenv(name)
		}
	}
	os.Exit(m.Run())
}

type object = map[string]any

// fakeCloud is Keystone and a Nova with three flavors on two pages, for faults. tests/e2e/signin has the real ones.
type fakeCloud struct {
	*httptest.Server
	mu       sync.Mutex
	faults   map[string][]http.HandlerFunc
	requests map[string]int
	token    int
	lifetime time.Duration
}

const (
	tokensPath  = "/v3/auth/tokens"
	flavorsPath = "/nova/flavors/detail"
)

func newFakeCloud(t *testing.T) *fakeCloud {
	f := unstartedFakeCloud(t)
	f.Start()
	return f
}

func unstartedFakeCloud(t *testing.T) *fakeCloud {
	f := &fakeCloud{faults: map[string][]http.HandlerFunc{}, requests: map[string]int{}, lifetime: time.Hour}
	f.Server = httptest.NewUnstartedServer(http.HandlerFunc(f.serve))
	f.Config.ErrorLog = log.New(io.Discard, "", 0)
	t.Cleanup(func() {
		f.Close()
		sessions.Clear()
	})
	return f
}

func (f *fakeCloud) settings() Settings {
	return Settings{AuthURL: f.URL + "/v3", UserName: "alice", Password: "s3cret", TenantName: "demo"}
}

func (f *fakeCloud) connect(t *testing.T) *Session {
	session, err := f.settings().Connect(t.Context(), "")
	require.NoError(t, err)
	return session
}

// fail answers the next requests for path. A nil handler lets one pass.
func (f *fakeCloud) fail(path string, handlers ...http.HandlerFunc) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.faults[path], f.requests[path] = handlers, 0
}

func (f *fakeCloud) count(path string) int {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.requests[path]
}

func (f *fakeCloud) expireToken() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.token++
}

func (f *fakeCloud) serve(w http.ResponseWriter, r *http.Request) {
	user := "alice"
	if body, _ := io.ReadAll(r.Body); strings.Contains(string(body), `"name":"bob"`) {
		user = "bob"
	}
	f.mu.Lock()
	f.requests[r.URL.Path]++
	var fault http.HandlerFunc
	if pending := f.faults[r.URL.Path]; len(pending) > 0 {
		fault, f.faults[r.URL.Path] = pending[0], pending[1:]
	}
	token, expiry := fmt.Sprint("token-", f.token), time.Now().Add(f.lifetime)
	f.mu.Unlock()

	switch {
	case fault != nil:
		fault(w, r)
	case r.URL.Path == tokensPath:
		w.Header().Set("X-Subject-Token", token)
		answer(http.StatusCreated, object{"token": object{
			"user": object{"id": "u", "name": user}, "project": object{"id": "p", "name": "demo"},
			"expires_at": expiry.UTC().Format(time.RFC3339Nano), "catalog": f.catalog(),
		}})(w, r)
	case r.Header.Get("X-Auth-Token") != token:
		refuse(http.StatusUnauthorized, "The request you have made requires authentication.")(w, r)
	case r.URL.Query().Has("marker"):
		answer(http.StatusOK, object{"flavors": []object{{"id": "3", "name": "large"}}})(w, r)
	default:
		answer(http.StatusOK, object{
			"flavors":       []object{{"id": "1", "name": "small"}, {"id": "2", "name": "medium"}},
			"flavors_links": []object{{"rel": "next", "href": f.URL + flavorsPath + "?marker=2"}},
		})(w, r)
	}
}

func (f *fakeCloud) catalog() []object {
	endpoint := func(region, kind, path string) object {
		return object{"region": region, "region_id": region, "interface": kind, "url": f.URL + path}
	}
	return []object{
		{"type": "compute", "endpoints": []object{
			endpoint("north", "public", "/nova"), endpoint("north", "internal", "/inner"), endpoint("south", "public", "/south"),
		}},
		{"type": "image", "endpoints": []object{endpoint("north", "public", "/glance"), endpoint("south", "public", "/glance/v2")}},
	}
}

func answer(status int, body any) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(status)
		_ = json.NewEncoder(w).Encode(body)
	}
}

func refuse(status int, message string) http.HandlerFunc {
	return answer(status, object{"error": object{"message": message}})
}

func page(status int) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		fmt.Fprint(w, "<html><head><title>x</title></head><body>Back soon</body></html>")
	}
}

func reset(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }

func stall(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }

func truncate(w http.ResponseWriter, _ *http.Request) {
	fmt.Fprint(w, `{"flavors": [`)
	_ = http.NewResponseController(w).Flush()
	panic(http.ErrAbortHandler)
}

func replace[T any](t *testing.T, variable *T, value T) {
	before := *variable
	*variable = value
	t.Cleanup(func() { *variable = before })
}
