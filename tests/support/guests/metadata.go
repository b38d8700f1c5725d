package guests

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/openstackx/pulumi-openstackx/tests/support/lab"
)

// MetadataAddress returns where the guests of [Image] find the metadata service. Call it before a guest may ask: one
// from an image that lacks the setting would turn to the link-local address.
func MetadataAddress(t testing.TB) string {
	t.Helper()
	address := lab.List(t, lab.Admin(t).Image, "images?visibility=public&name="+Image, "images")[0].String("lab_metadata_address")
	require.NotEmpty(t, address, "the lab's guests have no metadata service yet: run make lab-down lab-guests")
	return address
}

// StartMetadataOutage makes the metadata service answer a server's guest with 503, until end is called.
func StartMetadataOutage(t testing.TB, serverID string) (end func()) {
	t.Helper()
	flag := filepath.Join(lab.OpenStackDir(t), "run/guests", serverID, "metadata-outage")
	require.NoError(t, os.WriteFile(flag, nil, 0o600))
	return func() { require.NoError(t, os.Remove(flag)) }
}
