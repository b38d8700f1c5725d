package seriesrig

import (
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/openstackx/pulumi-openstackx/tests/support/lab"
)

// Boot starts a server without a network, and returns its ID and a function that deletes it.
func Boot(t *testing.T, cloud *lab.Cloud, image string) (id string, remove func()) {
	admin := lab.Admin(t)
	flavor := lab.Do(t, admin.Compute, "POST", "flavors", lab.Object{"flavor": lab.Object{"name": lab.Unique("f"), "vcpus": 1, "ram": 64, "disk": 1}}).Object("flavor").String("id")
	t.Cleanup(func() { lab.Do(t, admin.Compute, "DELETE", "flavors/"+flavor, nil) })
	id = lab.Do(t, cloud.Compute, "POST", "servers", lab.Object{"server": lab.Object{
		"name": "web", "imageRef": image, "flavorRef": flavor, "networks": "none",
	}}).Object("server").String("id")
	Await(t, func() bool {
		return lab.Do(t, cloud.Compute, "GET", "servers/"+id, nil).Object("server")["status"] == "ACTIVE"
	})
	remove = sync.OnceFunc(func() {
		lab.Do(t, cloud.Compute, "DELETE", "servers/"+id, nil)
		Await(t, func() bool { return len(lab.List(t, cloud.Compute, "servers", "servers")) == 0 })
	})
	t.Cleanup(remove)
	return id, remove
}

// Await polls until the condition holds.
func Await(t *testing.T, condition func() bool) {
	t.Helper()
	for deadline := time.Now().Add(3 * time.Minute); !condition(); time.Sleep(200 * time.Millisecond) {
		require.True(t, time.Now().Before(deadline), "it never happened")
	}
}
