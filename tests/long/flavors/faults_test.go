package flavors

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/openstackx/pulumi-openstackx/tests/support/cli"
	"github.com/openstackx/pulumi-openstackx/tests/support/faultproxy"
	"github.com/openstackx/pulumi-openstackx/tests/support/flavorrig"
	"github.com/openstackx/pulumi-openstackx/tests/support/lab"
)

func TestAFlakyCloud(t *testing.T) {
	t.Parallel()
	s := flavorrig.NewSite(t)
	proxy := faultproxy.New(t, s.Admin)
	creation := faultproxy.Match{Method: "POST", Path: "/flavors$"}
	listing := faultproxy.Match{Ours: true, Path: "/flavors/detail$"}
	specs := faultproxy.Match{Ours: true, Writes: true, Path: "os-extra_specs"}
	program := func(ram, specs string) string {
		return s.Program("flavors: [{name: PREFIX-a, vcpus: 1, ram: " + ram + ", extraSpecs: {" + specs + "}}]")
	}
	stack := cli.YAML(t, proxy.Cloud, program("128", "'x:a': b"))

	// The stock provider loses the reply to its creation. The next run finds the flavor, without adopt.
	proxy.Inject(faultproxy.Fault{Match: creation, Applied: true, Status: http.StatusBadGateway})
	stack.Fail("up")
	id := s.ID("a")
	require.NotEmpty(t, id)
	proxy.Inject(
		faultproxy.Fault{Match: listing, Status: http.StatusTooManyRequests, RetryAfter: "1"},
		faultproxy.Fault{Match: listing, Truncate: true},
		faultproxy.Fault{Match: specs, Status: http.StatusServiceUnavailable, Do: func(faultproxy.Request) { proxy.ExpireTokens() }},
		faultproxy.Fault{Match: specs, Applied: true, Reset: true},
	)
	stack.Up()
	assert.Zero(t, proxy.Pending())
	assert.Len(t, proxy.Requests(creation), 1)
	assert.Equal(t, []any{id, map[string]any{"x:a": "b"}}, []any{s.ID("a"), s.Flavors()["a"]["extra_specs"]})

	// Nova refuses a spec. The one that was to go with it is not forgotten.
	stack.Program(program("128", "'x:refused': b"))
	proxy.Inject(faultproxy.Fault{Match: specs, Status: http.StatusForbidden})
	assert.Contains(t, stack.Fail("up"), "setting extra specs")
	stack.Program(program("128", "'hw:cpu_policy': shared"))
	stack.Up()
	assert.Equal(t, lab.Object{"hw:cpu_policy": "shared"}, s.Flavors()["a"].Object("extra_specs"))

	// A reply that is no list says neither that flavors are gone nor that they are unused.
	empty := func([]byte) []byte { return []byte("{}") }
	proxy.Inject(faultproxy.Fault{Match: faultproxy.Match{Ours: true, Path: "/servers$"}, Edit: empty})
	assert.Contains(t, stack.Fail("destroy"), "listing the servers failed")
	assert.Equal(t, id, s.ID("a"))

	// A replacement that Nova refuses leaves the old flavor, whether that shows before its deletion or after.
	before := s.Flavors()
	stack.Program(program("256", "'x:a': b"))
	for skip := range 2 {
		proxy.Inject(faultproxy.Fault{Match: creation, Skip: skip, Status: http.StatusForbidden})
		assert.Contains(t, stack.Fail("up"), "old flavor")
		assert.Equal(t, before, s.Flavors())
	}

	// One whose reply is lost is finished by the next run.
	proxy.Inject(faultproxy.Fault{Match: creation, Skip: 1, Applied: true, Status: http.StatusGatewayTimeout})
	stack.Fail("up")
	id = s.ID("a")
	stack.Up()
	assert.Equal(t, []any{id, 256, map[string]any{"x:a": "b"}}, []any{s.ID("a"), s.Flavors()["a"].Int("ram"), s.Flavors()["a"]["extra_specs"]})
}
