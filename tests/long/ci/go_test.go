package ci

import (
	"cmp"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/openstackx/pulumi-openstackx/provider"
	"github.com/openstackx/pulumi-openstackx/tests/support/lab"
	"github.com/openstackx/pulumi-openstackx/tests/support/pipeline"
	"github.com/openstackx/pulumi-openstackx/tests/support/sdks"
)

const sdkModule = "github.com/openstackx/pulumi-openstackx/sdk"

const goProgram = `package main

import (
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"` + sdkModule + `/go/openstackx"
)

func main() {
	pulumi.Run(func(ctx *pulumi.Context) error {
		_, err := openstackx.NewImageCatalog(ctx, "images", &openstackx.ImageCatalogArgs{
			Images: []openstackx.CatalogImageArgs{{Name: "first", File: pulumi.String("first.qcow2")}},
		})
		return err
	})
}
`

// gh needs GitHub. This one keeps a release as the files in a folder.
const ghStandIn = `#!/usr/bin/env bash
case $2 in
  view) [[ -f $RELEASED/SHA256SUMS ]] && echo false ;;
  create) for file; do [[ ! -f $file ]] || cp -n "$file" "$RELEASED"; done ;;
esac
`

// release runs scripts/release on the checkout's files, twice, for a repository that it creates. It returns the plugin's address.
func release(t *testing.T, origin string) string {
	tag, programs, local := "v"+provider.Version, t.TempDir(), filepath.Join(t.TempDir(), "local.git")
	sdks.CommitCheckout(t, local, tag)
	lab.Run(t, exec.Command("git", "clone", "--quiet", "--bare", local, origin))
	lab.Run(t, exec.Command("git", "-C", local, "remote", "add", "origin", origin))
	require.NoError(t, os.WriteFile(filepath.Join(programs, "gh"), []byte(ghStandIn), 0o755))
	folder, url := sdks.Serve(t)
	run := func(address string) *exec.Cmd {
		command := lab.Command(t, lab.Path("scripts/release"))
		command.Env = append(command.Env, "PATH="+programs+":"+lab.Getenv(t, "PATH"), "GIT_DIR="+local, "GIT_WORK_TREE="+lab.Path(),
			"GITHUB_REPOSITORY=acme/pulumi-openstackx", "GITHUB_REF_NAME="+tag, "RELEASED="+folder, "PLATFORMS=host", "DOWNLOAD_URL="+address)
		return command
	}
	lab.Run(t, run(url))
	assert.Contains(t, lab.Run(t, run(url)), "is published already")
	output, err := run(url + "/elsewhere").CombinedOutput()
	assert.Error(t, err)
	assert.Contains(t, string(output), "could not push sdk/"+tag)

	check := exec.Command("sha256sum", "--check", "SHA256SUMS")
	check.Dir = folder
	assert.Equal(t, 5, strings.Count(lab.Run(t, check), ": OK"), "the plugin, the wheel, the npm package, the sources and the schema")
	assert.Contains(t, lab.Run(t, exec.Command("tar", "-xzOf", sdks.Only(t, filepath.Join(folder, "*.tgz")), "package/package.json")), url)
	assert.NotContains(t, lab.Run(t, exec.Command("git", "-C", origin, "show", "HEAD:schema.json")), url)
	assert.Contains(t, lab.Run(t, exec.Command("git", "-C", origin, "show", "sdk/"+tag+":schema.json")), url)
	return url
}

// forget removes a module from Go's cache, which the test shares so that nothing is downloaded or compiled again.
func forget(t *testing.T, module string) {
	lab.Run(t, exec.Command("bash", "-ec", `cd "$(go env GOMODCACHE)"
for info in $(grep -lsF "$0" cache/vcs/*.info); do rm -rf "${info%.info}"{,.info,.lock}; done
[[ ! -d $0 ]] || chmod -R u+w "$0"
rm -rf "$0" "cache/download/$0"`, module))
}

func TestAGoProjectFromARelease(t *testing.T) {
	t.Parallel()
	root, team := t.TempDir(), "git.example.org/"+lab.Unique("acme")
	url := release(t, filepath.Join(root, team, "pulumi-openstackx.git"))
	repositories := sdks.GitHandler(t, root)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		assert.Contains(t, r.URL.Path, team, "nothing but the team's copy may be asked for")
		if _, password, _ := r.BasicAuth(); password != "deploy-token" {
			w.Header().Set("WWW-Authenticate", "Basic")
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		repositories.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	t.Cleanup(func() { forget(t, team) })

	user := sdks.Arrive(t, lab.NewProject(t), "name: team\nruntime: go\n", "pulumi-language-go")
	user.AllowDownloads(t)
	pipeline.Add(t, user.Dir)
	realGo, err := exec.LookPath("go")
	require.NoError(t, err)
	withProxy := fmt.Sprintf("#!/bin/sh\nHTTPS_PROXY='%s' exec '%s' \"$@\"\n", cmp.Or(os.Getenv("HTTPS_PROXY"), os.Getenv("https_proxy")), realGo)
	require.NoError(t, os.WriteFile(filepath.Join(user.Programs, "go"), []byte(withProxy), 0o755))
	// git takes every URL to the server, and Go takes the SDK's own path to git too, if it ever asks for that.
	user.Env = append(user.Env, "GOPRIVATE=git.example.org,github.com/openstackx", "GIT_ALLOW_PROTOCOL=https:http", "GIT_CONFIG_COUNT=2",
		"GIT_CONFIG_KEY_0=url."+server.URL+"/.insteadOf", "GIT_CONFIG_VALUE_0=https://",
		"GIT_CONFIG_KEY_1=url."+server.URL+"/git.example.org/.insteadOf", "GIT_CONFIG_VALUE_1=http://git.example.org/",
		"GIT_CREDENTIALS="+strings.Replace(server.URL, "://", "://ci:deploy-token@", 1))

	user.WriteFile("main.go", goProgram)
	pipeline.Script(t, user.Stack, `cp "$SDK"/go.{mod,sum} . && go mod edit -module team -require "$MODULE@$VERSION" -replace "$MODULE=$COPY@$VERSION"`).
		With("SDK="+lab.Path("sdk"), "MODULE="+sdkModule, "VERSION=v"+provider.Version, "COPY="+team+"/pulumi-openstackx.git/sdk").Exits(pipeline.Passed)
	pipeline.Script(t, user.Stack, "ci/ci.sh install").Exits(pipeline.Passed)
	sums, err := os.ReadFile(filepath.Join(user.Dir, "go.sum"))
	require.NoError(t, err)
	assert.Contains(t, string(sums), team+"/pulumi-openstackx.git/sdk v"+provider.Version+" h1:")

	gitlab := pipeline.GitLab(t)
	pipeline.Step(t, user.Stack, "preview").With(gitlab.Env...).Exits(pipeline.Passed)
	shown, _ := gitlab.Summary(t)
	assert.Regexp(t, `\*\*Create\*\* . images: .*first`, shown)
	pipeline.Step(t, user.Stack, "deploy").Exits(pipeline.Passed)
	assert.Equal(t, []string{"images: first"}, user.Cloud.Contents(t))
	assert.Equal(t, []string{provider.Version + " " + url}, user.Sources())

	user.WriteFile("main.go", goProgram+"does not compile\n")
	assert.Contains(t, pipeline.Step(t, user.Stack, "drift").Exits(pipeline.Broken), "drift was not checked")
	user.Leave(t)
}
