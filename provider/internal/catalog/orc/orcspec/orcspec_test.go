package orcspec

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/openstackx/pulumi-openstackx/provider/internal/component/problem"
)

func assertResource(t *testing.T, want string, resource Resource) {
	t.Helper()
	got, err := json.Marshal(resource)
	require.NoError(t, err)
	assert.JSONEq(t, want, string(got))
}

func TestImageMapsWhatOrcHasAndDropsTheDerivedRest(t *testing.T) {
	var problems problem.List
	resource, dropped := Image{
		Name: "Debian 12", URL: "https://example.org/d.qcow2.gz", DiskFormat: "qcow2", Compression: "gzip",
		HashAlgorithm: "sha256", HashValue: "AB", MinDisk: 8, Tags: []string{"b", "a", "b"},
		Properties: map[string]string{
			"architecture": "amd64", "hypervisor_type": "KVM", "hw_cpu_cores": "2", "hw_qemu_guest_agent": "yes", "os_version": "12.10",
		},
		Derived: map[string]string{"os_distro": "debian", "os_version": "12", "image_source": "x", "hw_disk_bus": "sata"},
	}.Resource("images[0]", &problems)
	require.NoError(t, problems.Err())
	assert.Equal(t, []string{"hw_disk_bus", "image_source"}, slices.Sorted(maps.Keys(dropped)))
	assertResource(t, `{
		"name": "Debian 12", "visibility": "private", "protected": false, "tags": ["a", "b"],
		"content": {"diskFormat": "qcow2", "containerFormat": "bare", "download": {
			"url": "https://example.org/d.qcow2.gz", "decompress": "gz", "hash": {"algorithm": "sha256", "value": "ab"}}},
		"properties": {"architecture": "x86_64", "hypervisorType": "qemu", "minDiskGB": 8,
			"hardware": {"cpuCores": 2, "qemuGuestAgent": true}, "operatingSystem": {"distro": "debian", "version": "12.10"}}
	}`, resource)
}

func TestImageThatOrcDoesNotSupport(t *testing.T) {
	for want, change := range map[string]func(*Image){
		`the property "os_type"`:           func(i *Image) { i.Properties = map[string]string{"os_type": "linux"} },
		"os_distro; it accepts arch":       func(i *Image) { i.Properties = map[string]string{"os_distro": "cirros"} },
		"hw_cpu_cores; it accepts a whole": func(i *Image) { i.Properties = map[string]string{"hw_cpu_cores": "0"} },
		"it accepts true or false":         func(i *Image) { i.Properties = map[string]string{"hw_qemu_guest_agent": "maybe"} },
		`compression "zstd"`:               func(i *Image) { i.Compression = "zstd" },
		`disk format ""`:                   func(i *Image) { i.DiskFormat = "" },
		"other than an HTTP":               func(i *Image) { i.URL = "/srv/disk.img" },
		"the URL's password":               func(i *Image) { i.URL = "https://me:hunter2@example.org/disk.img" },
		"at most 64 tags":                  func(i *Image) { i.Tags = strings.Split(printable, "") },
	} {
		image := Image{Name: "disk", URL: "https://example.org/disk.img", DiskFormat: "raw"}
		change(&image)
		var problems problem.List
		image.Resource("images[0]", &problems)
		require.ErrorContains(t, problems.Err(), want)
		assert.Equal(t, 1, problems.Len(), want)
		assert.NotContains(t, problems.Err().Error(), "hunter2")
	}
}

const printable = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ-_."
