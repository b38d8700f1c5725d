// Package ci runs examples/ci on projects in YAML, Python and Go.
package ci

import (
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/openstackx/pulumi-openstackx/tests/support/cli"
	"github.com/openstackx/pulumi-openstackx/tests/support/imagesource"
	"github.com/openstackx/pulumi-openstackx/tests/support/lab"
	"github.com/openstackx/pulumi-openstackx/tests/support/pipeline"
)

const (
	imageName = "Ubuntu 24.04 Minimal"
	publicKey = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIPmNnrAIfV+n8+SbEs2UElAsC/GAKeA4DM6NE+g16GTj"
)

// A site is examples/environments with examples/ci, and what they need: a project for each stack, and an upstream.
type site struct {
	clouds   map[string]*lab.Cloud
	stacks   map[string]*cli.Stack
	flavors  map[string]string
	upstream *imagesource.Server
}

// publish puts a build into a folder of the upstream, and returns its digest.
func (s site) publish(t *testing.T, folder, build string) string {
	const file = "ubuntu-24.04-minimal-cloudimg-amd64.img"
	image := imagesource.Image(t, "qcow2", build)
	s.upstream.Put("minimal/releases/noble/"+folder+"/"+file, image)
	s.upstream.Put("minimal/releases/noble/"+folder+"/SHA256SUMS", imagesource.SHA256Sums(map[string][]byte{file: image}))
	return imagesource.SHA512(image)
}

func newSite(t *testing.T) site {
	s := site{map[string]*lab.Cloud{}, map[string]*cli.Stack{}, map[string]string{}, imagesource.New(t)}
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir, os.DirFS(lab.Path("examples/environments"))))
	pipeline.Add(t, dir)
	for _, name := range []string{"dev", "staging", "prod"} {
		s.clouds[name] = lab.NewProject(t)
		s.flavors[name] = s.clouds[name].NewFlavor(t, 1, 2048, 20)
		// Only what the lab lacks is changed: Ubuntu's server, and flavors of these names.
		file := filepath.Join(dir, "Pulumi."+name+".yaml")
		config, err := os.ReadFile(file)
		require.NoError(t, err)
		require.Contains(t, string(config), "mirrors: {}")
		adapt := strings.NewReplacer("SCS-1V-2", s.flavors[name], "SCS-2V-4", s.flavors[name],
			"mirrors: {}", `mirrors: {"https://cloud-images.ubuntu.com/": "`+s.upstream.URL("/")+`"}`)
		require.NoError(t, os.WriteFile(file, []byte(adapt.Replace(string(config))), 0o644))
	}
	everyone := &lab.Cloud{File: filepath.Join(t.TempDir(), "clouds.yaml")}
	require.NoError(t, os.WriteFile(everyone.File, []byte(pipeline.CloudsYAML(t, s.clouds)), 0o600))

	s.stacks["dev"] = cli.In(t, everyone, dir, "dev")
	s.stacks["staging"], s.stacks["prod"] = s.stacks["dev"].Sibling("staging"), s.stacks["dev"].Sibling("prod")
	keys, err := os.ReadFile(filepath.Join(dir, "authorized_keys"))
	require.NoError(t, err)
	s.stacks["dev"].WriteFile("authorized_keys", string(keys)+publicKey+"\n")
	return s
}

func (s site) currentDigest(t *testing.T, name string) string {
	id := s.stacks[name].With(t).Outputs().Object("current").Object(imageName).String("id")
	return lab.Do(t, s.clouds[name].Image, "GET", "images/"+id, nil).String("os_hash_value")
}

// groupOf returns the security group of the project's only server.
func groupOf(t *testing.T, cloud *lab.Cloud) string {
	server := lab.List(t, cloud.Compute, "servers", "servers")[0].String("id")
	return lab.List(t, cloud.Network, "ports?device_id="+server, "ports")[0]["security_groups"].([]any)[0].(string)
}

// sideBySide runs a subtest for each stack, all at once.
func (s site) sideBySide(t *testing.T, step string, test func(t *testing.T, name string)) {
	var running sync.WaitGroup
	for name := range s.stacks {
		running.Go(func() { t.Run(step+" "+name, func(t *testing.T) { test(t, name) }) })
	}
	running.Wait()
	require.False(t, t.Failed())
}

func TestEnvironments(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	newest, pinned := s.publish(t, "release", "newest"), s.publish(t, "release-20260105", "pinned")
	want := map[string]struct {
		cidr, digest string
		allowed      []string
	}{
		"dev":     {"10.10.0.0/24", newest, []string{"198.51.100.0/24", "192.0.2.0/24"}},
		"staging": {"10.20.0.0/24", newest, []string{"198.51.100.0/24"}},
		"prod":    {"10.30.0.0/24", pinned, []string{"198.51.100.7/32"}},
	}

	s.sideBySide(t, "deploy", func(t *testing.T, name string) {
		cloud := s.clouds[name]
		s.ci(t, cloud, "deploy", name).Exits(pipeline.Passed)
		servers := lab.List(t, cloud.Compute, "servers/detail", "servers")
		require.Len(t, servers, 1)
		assert.Equal(t, s.flavors[name], servers[0].Object("flavor").String("original_name"))
		var admitted []string
		for _, rule := range lab.List(t, cloud.Network, "security-group-rules?direction=ingress&security_group_id="+groupOf(t, cloud), "security_group_rules") {
			admitted = append(admitted, rule.String("remote_ip_prefix"))
		}
		assert.ElementsMatch(t, want[name].allowed, admitted)
		subnets := lab.List(t, cloud.Network, "subnets?project_id="+cloud.ProjectID, "subnets")
		require.Len(t, subnets, 1)
		assert.Equal(t, want[name].cidr, subnets[0].String("cidr"))
		assert.Equal(t, want[name].digest, s.currentDigest(t, name))
	})

	t.Run("pipeline", s.testPipeline)

	s.sideBySide(t, "destroy", func(t *testing.T, name string) {
		s.stacks[name].With(t).Destroy()
		assert.Empty(t, s.clouds[name].Contents(t))
	})
}
