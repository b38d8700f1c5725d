package ci

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/openstackx/pulumi-openstackx/tests/support/imagesource"
	"github.com/openstackx/pulumi-openstackx/tests/support/lab"
	"github.com/openstackx/pulumi-openstackx/tests/support/pipeline"
	"github.com/openstackx/pulumi-openstackx/tests/support/sdks"
)

// The stack's config names no cloud. The lab has no SDK for Kubernetes, so its provider reads KUBECONFIG here as that one does.
const pythonProgram = `
import os
import pulumi
import pulumi_openstack as openstack
import pulumi_openstackx as openstackx

REVISION, NAME = %d, %q
cluster = pulumi.ProviderResource("kubernetes", "cluster", {"kubeconfig": os.environ["KUBECONFIG"]}, pulumi.ResourceOptions(version="4.34.2"))
stock = openstack.Provider("stock", cloud="production")
here = pulumi.ResourceOptions(providers=[stock, openstackx.Provider("own", cloud="production"), cluster])

pulumi.CustomResource("kubernetes:core/v1:ConfigMap", "settings", {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": NAME, "namespace": "default"}},
    pulumi.ResourceOptions(provider=cluster))
openstackx.ImageCatalog("images", opts=here, on_delete="delete", images=[
    {"name": f"{NAME}-{i}", "file": f"{i}-{REVISION}.raw", "disk_format": "raw"} for i in range(12)
])
if REVISION == 1:
    openstackx.ImageCatalog("old", opts=here, on_delete="delete", images=[{"name": "first", "file": "first.qcow2"}])
    openstack.compute.ServerGroup("@team *spread*", name=NAME, policies="anti-affinity", opts=pulumi.ResourceOptions(provider=stock))
else:
    openstackx.FlavorCatalog("flavors", opts=here, flavors=[{"name": f"{NAME}-{i}", "vcpus": 1, "ram": 1024 + i} for i in range(31)])
    openstackx.ShellOperator("operator", opts=here, namespace=NAME, hooks=[
        {"name": "hello.sh", "content": "#!/bin/sh\necho hello\n", "config": "{configVersion: v1, onStartup: 1}"},
    ])
`

func TestAPythonProjectWithExplicitProviders(t *testing.T) {
	t.Parallel()
	folder, url := sdks.Serve(t)
	sdks.Dist(t, folder, sdks.Version, url, "plugin", "python")
	cloud, name := lab.NewProject(t, "admin"), lab.Unique("ci")
	user := sdks.Arrive(t, cloud, "name: team\nruntime: {name: python, options: {virtualenv: venv}}\n",
		"pulumi-language-python", "pulumi-language-yaml", "pulumi-resource-kubernetes")
	user.AllowDownloads(t)
	pipeline.Add(t, user.Dir)
	user.WriteFile("requirements.txt", "pulumi_openstackx @ "+url+"/"+filepath.Base(sdks.Only(t, filepath.Join(folder, "*.whl")))+"\n")
	for i := range 24 {
		user.WriteFile(fmt.Sprintf("%d-%d.raw", i/2, i%2+1), string(imagesource.Raw(fmt.Sprint(name, i), 4096)))
	}
	kubeconfig, err := os.ReadFile(lab.Getenv(t, "KUBECONFIG"))
	require.NoError(t, err)
	// pip finds all other packages installed, and so needs no index. The language host also asks for wheel, which nothing uses.
	user.WriteFile("unused/wheel-1.0.dist-info/METADATA", "Metadata-Version: 2.1\nName: wheel\nVersion: 1.0\n")
	user.Env = append(user.Env, "PIP_NO_INDEX=1", "PYTHONPATH="+sdks.SharedPython(t)+":"+filepath.Join(user.Dir, "unused"),
		"KUBECONFIG=", "KUBECONFIG_YAML="+string(kubeconfig))
	job := func(step string) pipeline.Job { return pipeline.Step(t, user.Stack, step).As("production", cloud) }

	user.WriteFile("__main__.py", fmt.Sprintf(pythonProgram, 1, name))
	pipeline.Script(t, user.Stack, "ci/ci.sh install").Exits(pipeline.Passed)
	require.DirExists(t, filepath.Join(user.Home, "plugins/resource-openstackx-v"+sdks.Version))
	t.Cleanup(func() {
		user.WriteFile(".ci-kubeconfig", string(kubeconfig))
		user.WriteFile("clouds.yaml", pipeline.CloudsYAML(t, map[string]*lab.Cloud{"production": cloud}))
		user.Env = append(user.Env, "OS_CLIENT_CONFIG_FILE="+filepath.Join(user.Dir, "clouds.yaml"), "OS_CLOUD=")
		user.Leave(t)
	})
	job("deploy").Exits(pipeline.Passed)
	lab.Run(t, lab.Command(t, "kubectl", "get", "configmap", name))
	assert.NoFileExists(t, filepath.Join(user.Dir, ".ci-kubeconfig"))

	// The lab has none of the mandatory images.
	night := job("nightly").Exits(pipeline.Nonconforming)
	assert.Contains(t, night, "dev: no drift")
	assert.Contains(t, night, "dev: the cloud does not conform")

	github := pipeline.GitHub(t)
	user.WriteFile("__main__.py", fmt.Sprintf(pythonProgram, 2, name))
	job("preview").With(github.Env...).Exits(pipeline.Passed)
	shown, folded := github.Summary(t)
	assert.Regexp(t, `(?s)Removes the whole ImageCatalog, with 1 ImageSeries \(old-first\).*images: .*Creates 31 flavors`, shown)
	assert.NotContains(t, shown, "31 Flavor", "the component has said that")
	assert.Contains(t, shown, "- **Delete** ` Deletes 1 ServerGroup (@team *spread*). `")
	assert.Contains(t, shown, "operator: ")
	assert.Contains(t, folded, name+"-30")

	user.WriteFile("__main__.py", "raise ValueError('a mistake')\n")
	assert.Contains(t, job("preview").With(github.Env...).Exits(pipeline.Broken), "dev: the job is broken")
	shown, _ = github.Summary(t)
	assert.Contains(t, shown, "The preview failed")
	assert.Contains(t, shown, "ValueError: a mistake")
	assert.NotContains(t, shown, "31 flavors", "the earlier summary must not stand")
}
