package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
)

const (
	launcherPath   = "/lab/launcher"
	programsFolder = "/lab/bin"
)

// A sandbox is a container's view of the machine.
type sandbox struct {
	bwrap        string
	options, env []string
	command      []string
}

// sandbox prepares a container. With an error comes the reason that the kubelet would give.
func (w *worker) sandbox(c container) (box *sandbox, reason string, err error) {
	launcher := filepath.Join(w.images, imageName(c.Image))
	if _, err := os.Stat(launcher); err != nil {
		return nil, "ErrImagePull", fmt.Errorf("the lab has no launcher for the image %s", c.Image)
	}
	env, err := w.environment(c)
	if err != nil {
		return nil, "CreateContainerConfigError", err
	}
	mounts, err := w.mounts(c, launcher)
	if err != nil {
		return nil, "CreateContainerConfigError", err
	}

	box = &sandbox{bwrap: w.bwrap, command: []string{launcherPath}}
	for _, word := range slices.Concat(c.Command, c.Args) {
		box.command = append(box.command, expand(word, env))
	}
	for name, value := range env {
		box.env = append(box.env, name+"="+value)
	}
	id := func(own, pods *int) string { return strconv.Itoa(*cmp.Or(own, pods, new(0))) }
	own, pods := c.SecurityContext, w.pod.Spec.SecurityContext
	box.options = append(mirror("/", mounts),
		"--unshare-user", "--unshare-pid", "--as-pid-1", "--die-with-parent", "--cap-drop", "ALL",
		"--uid", id(own.RunAsUser, pods.RunAsUser), "--gid", id(own.RunAsGroup, pods.RunAsGroup),
		"--chdir", cmp.Or(c.WorkingDir, "/"))
	for _, target := range slices.Sorted(maps.Keys(mounts)) {
		box.options = append(append(box.options, mounts[target]...), target)
	}
	if own.ReadOnlyRootFilesystem {
		box.options = append(box.options, "--remount-ro", "/")
	}
	return box, "", nil
}

// imageName gives "debian" for docker.io/library/debian:12@sha256:....
func imageName(image string) string {
	image, _, _ = strings.Cut(image, "@")
	name, _, _ := strings.Cut(path.Base(image), ":")
	return name
}

// mounts maps each path that is not the host's to bubblewrap's option for it.
func (w *worker) mounts(c container, launcher string) (map[string][]string, error) {
	temporary := w.file("tmp", c.Name)
	mounts := map[string][]string{
		"/proc": {"--proc"}, "/dev": {"--dev"}, "/run": {"--dir"}, "/var/run": {"--dir"}, "/tmp": {"--bind", temporary},
		launcherPath: {"--ro-bind", launcher},
	}
	if c.SecurityContext.ReadOnlyRootFilesystem {
		mounts["/tmp"] = []string{"--dir"}
	}
	if strings.HasPrefix(w.tools, "/tmp/") { // the pod's own /tmp would hide it
		mounts[w.tools] = []string{"--ro-bind", w.tools}
	}
	programs, err := os.ReadDir(w.programs)
	for _, program := range programs {
		mounts[path.Join(programsFolder, program.Name())] = []string{"--ro-bind", filepath.Join(w.programs, program.Name())}
	}
	for _, mount := range c.VolumeMounts {
		source, option := w.file("volumes", mount.Name, mount.SubPath), "--ro-bind"
		if _, missing := os.Stat(source); missing != nil {
			err = errors.Join(err, os.MkdirAll(source, 0o755))
		}
		if !mount.ReadOnly && slices.ContainsFunc(w.pod.Spec.Volumes, func(v volume) bool { return v.Name == mount.Name && v.EmptyDir != nil }) {
			option = "--bind"
		}
		mounts[path.Join("/", mount.MountPath)] = []string{option, source}
	}
	return mounts, errors.Join(err, os.MkdirAll(temporary, 0o755))
}

// mirror shows a host folder read-only. It goes entry by entry wherever a mount needs a place below.
func mirror(folder string, mounts map[string][]string) (options []string) {
	entries, _ := os.ReadDir(folder) // an unreadable folder looks empty
	targets := slices.Collect(maps.Keys(mounts))
	for _, entry := range entries {
		name := path.Join(folder, entry.Name())
		link, err := os.Readlink(name)
		switch {
		case mounts[name] != nil:
		case slices.ContainsFunc(targets, func(target string) bool { return strings.HasPrefix(target, name+"/") }):
			options = append(options, mirror(name, mounts)...)
		case err == nil:
			options = append(options, "--symlink", link, name)
		default:
			options = append(options, "--ro-bind-try", name, name)
		}
	}
	return options
}

// run returns a command's exit code. When ctx ends, the command gets SIGTERM and, after the grace period, SIGKILL.
func (s *sandbox) run(ctx context.Context, command []string, output io.Writer, grace time.Duration) (int, error) {
	// The parent whose death ends the sandbox is a thread, not the process.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	info, infoWriter, err := os.Pipe()
	if err != nil {
		return 128, err
	}
	defer info.Close()

	cmd := exec.CommandContext(ctx, s.bwrap, slices.Concat(s.options, []string{"--info-fd", "3", "--"}, command)...)
	cmd.Env, cmd.Stdout, cmd.Stderr, cmd.ExtraFiles = s.env, output, output, []*os.File{infoWriter}
	cmd.WaitDelay = max(grace, time.Millisecond)
	cmd.Cancel = func() error {
		// Bubblewrap passes no signals on.
		var child struct {
			PID int `json:"child-pid"`
		}
		if err := json.NewDecoder(info).Decode(&child); err != nil || child.PID <= 0 {
			return err
		}
		return syscall.Kill(child.PID, syscall.SIGTERM)
	}
	err = cmd.Start()
	infoWriter.Close()
	if err != nil {
		return 128, err
	}
	_ = cmd.Wait() // the state below says how it ended
	if status := cmd.ProcessState.Sys().(syscall.WaitStatus); status.Signaled() {
		return 128 + int(status.Signal()), nil
	}
	return cmd.ProcessState.ExitCode(), nil
}
