// Package boottest holds the checks of an ImageCatalog's bootTest: on real guests, and on the lab's other servers with
// a console that the proxy supplies.
package boottest

import (
	"slices"
	"strings"
	"testing"

	"github.com/openstackx/pulumi-openstackx/tests/support/faultproxy"
	"github.com/openstackx/pulumi-openstackx/tests/support/lab"
	"github.com/openstackx/pulumi-openstackx/tests/support/seriesrig"
)

const (
	panicked = "VFS: Cannot open root device\r\n[    1.2] Kernel panic - not syncing: VFS: Unable to mount root fs\r\n"

	result = "openstackx_boot_test"
)

// remains names the project's servers, volumes, ports and security groups.
func remains(t *testing.T, cloud *lab.Cloud) []string {
	return slices.DeleteFunc(cloud.Contents(t), func(thing string) bool {
		kind, _, _ := strings.Cut(thing, ":")
		return !slices.Contains([]string{"servers", "volumes", "ports", "security_groups"}, kind)
	})
}

func program(t *testing.T, settings lab.Object, images ...lab.Object) string {
	catalog := lab.Object{"type": "openstackx:ImageCatalog", "properties": seriesrig.With(settings, "images", images)}
	return seriesrig.Program(t, lab.Object{"catalog": catalog})
}

func withConsole(proxy *faultproxy.Proxy, log string) {
	proxy.Reset()
	proxy.Inject(faultproxy.Console(log))
}
