package installer

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/openstackx/pulumi-openstackx/provider/internal/component/problem"
)

const sample = `# a comment
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: orc}
spec: {template: {spec: {containers: [{name: sidecar}, {name: manager, env: [{name: NO_PROXY, value: old}]}]}}}
---
apiVersion: v1
kind: Service
metadata: {name: orc}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: flavors.example.org}
spec: {group: example.org, names: {plural: flavors}, versions: [{name: v1alpha1}, {name: v1, storage: true}]}
`

func load(request Request, text string) (installer *Installer, asked string, err error) {
	var problems problem.List
	installer = Load(context.Background(), request, func(_ context.Context, location string) ([]byte, error) {
		if asked = location; text == "" {
			return nil, errors.New("not there")
		}
		return []byte(text), nil
	}, &problems)
	return installer, asked, problems.Err()
}

func TestNothingFromAURLIsTakenWithoutItsDigest(t *testing.T) {
	const mirror = "https://me:hunter2@mirror.example.org/install.yaml"
	right, wrong := digest([]byte(sample)), strings.Repeat("0", 64)
	for _, test := range []struct {
		Request
		want string
	}{
		{Request{}, "not that of ORC v2.6.0"},
		{Request{Manifest: mirror, Version: "2.5.0"}, "not that of ORC v2.5.0"},
		{Request{Version: "2.3.0"}, "manifestSha256: is required for any version other than v2.4.0, v2.5.0, v2.6.0"},
		{Request{Manifest: "install.yaml", ManifestSha256: wrong}, "has the SHA-256 " + right},
		{Request{Version: "latest"}, "is not an ORC release number"},
		{Request{Version: "v2.4.0/../../x"}, "is not an ORC release number"},
		{Request{ManifestSha256: "abc"}, "64 hexadecimal digits"},
		{Request{Manifest: mirror, ManifestSha256: "SHA256:" + strings.ToUpper(right)}, ""},
		{Request{Version: "v2.5.0", ManifestSha256: right}, ""},
		{Request{Manifest: "install.yaml"}, ""},
	} {
		installer, _, err := load(test.Request, sample)
		assert.Equal(t, test.want == "", installer != nil, test.Request)
		if test.want != "" {
			require.ErrorContains(t, err, test.want)
			assert.NotContains(t, err.Error(), "hunter2")
		}
	}
}

func TestTheDefaultIsTheReleasesURL(t *testing.T) {
	_, asked, err := load(Request{}, "")
	assert.Equal(t, "https://github.com/k-orc/openstack-resource-controller/releases/download/v2.6.0/install.yaml", asked)
	assert.ErrorContains(t, err, "set `manifest` to a copy")
}

func TestABuiltInReleaseIsKnownByItsDigest(t *testing.T) {
	releases["v0.0.1"] = digest([]byte(sample))
	t.Cleanup(func() { delete(releases, "v0.0.1") })
	const mirror = "https://mirror.example.org/install.yaml"
	for _, request := range []Request{{Manifest: mirror}, {Version: "v0.0.1"}, {ControllerImage: "a/orc:v0.0.1"}, {ManifestSha256: digest([]byte(sample))}} {
		_, asked, err := load(request, sample)
		assert.NoError(t, err, request)
		assert.Regexp(t, "mirror|/v0.0.1/", asked)
	}
	for _, request := range []Request{{}, {Manifest: mirror, Version: "v2.6.0"}, {Manifest: "install.yaml", Version: "v2.6.0"}} {
		_, _, err := load(request, sample)
		assert.ErrorContains(t, err, "is the installer of ORC v0.0.1, not of v2.6.0")
	}
}

func TestTheVersionInAnImagesTag(t *testing.T) {
	for image, want := range map[string]string{
		"quay.io/orc:v2.6.0": "v2.6.0", "host:5000/orc:v2.4.0@sha256:ab": "v2.4.0", "host:5000/orc": "", "orc:latest": "", "": "",
	} {
		assert.Equal(t, want, VersionOf(image), image)
	}
}

func TestACheckoutWithOtherLineEndsHasTheSameDigest(t *testing.T) {
	request := Request{Manifest: "install.yaml", ManifestSha256: digest([]byte(sample))}
	clean, _, _ := load(request, sample)
	saved, _, err := load(request, "\uFEFF"+strings.ReplaceAll(sample, "\n", "\r\n"))
	require.NoError(t, err)
	assert.Equal(t, clean, saved)
}

func TestCRDsComeFirstAndTheControllerLast(t *testing.T) {
	installer, _, err := load(Request{Manifest: "install.yaml"}, sample)
	require.NoError(t, err)
	for stage, key := range []string{"customresourcedefinition-flavors.example.org", "service-orc", "deployment-orc"} {
		require.Len(t, installer.Stages[stage], 1)
		assert.Equal(t, key, installer.Stages[stage][0].Key)
	}
	assert.Equal(t, "condition=Established", textAt(installer.Stages[0][0].Object, "metadata", "annotations", "pulumi.com/waitFor"))
	assert.Equal(t, []string{"example.org/v1/flavors"}, installer.Resources)

	installer.SetImage("mirror/orc:1")
	installer.SetSecretVariable("HTTP_PROXY", "proxy")
	installer.SetVariable("NO_PROXY", "new")
	assert.Equal(t, []Object{{"name": "sidecar"}, {"name": "manager", "image": "mirror/orc:1", "env": []any{
		Object{"name": "HTTP_PROXY", "valueFrom": Object{"secretKeyRef": Object{"name": "proxy", "key": "HTTP_PROXY"}}},
		Object{"name": "NO_PROXY", "value": "new"},
	}}}, objectsAt(installer.Stages[2][0].Object, "spec", "template", "spec", "containers"))
}

var broken = map[string]string{
	"is not ORC's install.yaml":    "# nothing\n",
	"document 1: ":                 "<html>Not Found</html>",
	"needs apiVersion, kind and":   "kind: Service\n",
	"already a Service named orc":  sample + "---\n{apiVersion: v1, kind: Service, metadata: {name: orc}}",
	`with the container "manager"`: strings.Replace(sample, "manager", "other", 1),
}

func TestWhatIsNotAnInstaller(t *testing.T) {
	for want, text := range broken {
		installer, _, err := load(Request{Manifest: "install.yaml"}, text)
		assert.Nil(t, installer)
		assert.ErrorContains(t, err, want)
	}
}

func FuzzParse(f *testing.F) {
	f.Add(sample)
	for _, text := range broken {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var problems problem.List
		installer := Parse("install.yaml", []byte(text), &problems)
		require.Equal(t, installer == nil, problems.Len() > 0)
		if installer != nil {
			installer.SetVariable("A", "b")
		}
	})
}
