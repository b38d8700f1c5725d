package main

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/openstackx/pulumi-openstackx/tests/support/lab"
)

const (
	curl         = "`curl`"
	imageManager = "Image manager"
	// managedTag keeps the manager away from whatever else the lab holds.
	managedTag = "managed_by_bench"
)

func imagesIn(t testing.TB, project *lab.Cloud) []lab.Object {
	return lab.List(t, project.Image, "images?limit=1000&owner="+project.ProjectID, "images")
}

// imageProject returns a project whose images go when the scope ends.
func imageProject(t testing.TB) *lab.Cloud {
	project := lab.NewProject(t)
	t.Cleanup(func() {
		for _, left := range imagesIn(t, project) {
			lab.Do(t, project.Image, "DELETE", "images/"+left.String("id"), nil)
		}
	})
	return project
}

// filling gives a contender a project, and requires that the images, and no others, are in it afterwards.
func filling(name string, images []image, fill func(testing.TB, *lab.Cloud) sample) contender {
	return contender{name: name, run: func(t testing.TB) sample {
		project := imageProject(t)
		result := fill(t, project)
		requireImages(t, project, images)
		return result
	}}
}

func requireImages(t testing.TB, project *lab.Cloud, images []image) {
	var want, got []string
	for _, image := range images {
		want = append(want, image.name+" active "+image.stored)
	}
	for _, image := range imagesIn(t, project) {
		got = append(got, image.String("name")+" "+image.String("status")+" "+image.String("os_hash_value"))
	}
	require.ElementsMatch(t, want, got)
}

func catalogOf(images []image) lab.Object { return lab.Object{"images": entriesOf(images)} }

func entriesOf(images []image) (entries []lab.Object) {
	for _, image := range images {
		entries = append(entries, lab.Object{"name": image.name, "url": image.url, "checksum": image.checksum})
	}
	return entries
}

func ourCatalog(images []image) contender {
	return filling(us, images, func(t testing.TB, project *lab.Cloud) sample {
		return pulumi(t, inYAML("ImageCatalog", catalogOf(images))(t, project), "up")
	})
}

// ourCatalogLessIdle also times the next `up`, which has nothing to do.
func ourCatalogLessIdle(images []image) contender {
	return filling(us, images, func(t testing.TB, project *lab.Cloud) sample {
		stack := inYAML("ImageCatalog", catalogOf(images))(t, project)
		result := pulumi(t, stack, "up")
		result.idleSeconds = pulumi(t, stack, "up", "--expect-no-changes").seconds
		return result
	})
}

func stockImages(images []image) program { return python("images.py", catalogOf(images)) }

// curlPipes is the limit: all images at once, nothing verified, and the token already at hand.
func curlPipes(images []image) contender {
	return filling(curl, images, func(t testing.TB, project *lab.Cloud) sample {
		return measure(t, curlScript(t, project, images, "UNPACK="+images[0].unpack))
	})
}

func curlScript(t testing.TB, project *lab.Cloud, images []image, setting string) *exec.Cmd {
	command := lab.Command(t, "bash", lab.Path("tests/bench/programs/pipes.sh"))
	for _, image := range images {
		command.Args = append(command.Args, image.name, image.url)
	}
	command.Env = append(command.Env, "TOKEN="+project.Image.Token(), "IMAGES="+project.Image.ServiceURL("images"), setting)
	return command
}

// definitions writes the images as an OSISM file.
func definitions(t testing.TB, images []image) string {
	text := "images:\n"
	for _, image := range images {
		text += fmt.Sprintf(`
  - {name: %s, enable: true, format: raw, login: root, min_disk: 1, min_ram: 64, status: active, visibility: private, multi: true, tags: [],
     meta: {architecture: x86_64, hw_disk_bus: virtio, hypervisor_type: qemu, os_distro: cirros, os_version: "1", os_purpose: custom,
            replace_frequency: never, uuid_validity: none, provided_until: none},
     versions: [{version: "1", url: %q, checksum: %q, build_date: 2026-01-01}]}`, image.name, image.url, image.checksum)
	}
	return write(t, filepath.Join(t.TempDir(), "images.yml"), text)
}

// manageImages runs the manager with its defaults, under which it verifies nothing.
func manageImages(t testing.TB, project *lab.Cloud, file string) *exec.Cmd {
	lab.Need(t, "openstack-image-manager")
	command := lab.Command(t, "openstack-image-manager", "--cloud", project.Name, "--images", file, "--tag", managedTag)
	command.Env = append(command.Env, project.Env()...)
	return command
}
