package main

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/openstackx/pulumi-openstackx/tests/support/lab"
)

const plugin = "pulumi-resource-openstackx"

// A sample is one run of one command.
type sample struct {
	seconds float64
	// Peak resident memory in MB: of all the command's processes, of ours together, and of the largest of ours.
	allMB, providersMB, providerMB float64
	// Processor time in seconds: of all the command's processes, of ours among them, and of the lab's services.
	allCPU, providersCPU, cloudCPU float64
	// providers counts our processes. fileMB is the largest file that one of them had open.
	providers int
	fileMB    float64

	// What only some rows fill in.
	idleSeconds, previewSeconds float64
	calls, signIns              int
}

// measure runs a command that must succeed.
func measure(t testing.TB, command *exec.Cmd) sample {
	require.NoError(t, interrupted.Err())
	var output bytes.Buffer
	command.Stdout, command.Stderr = &output, &output
	// Its session tells the command's processes from all others; Pulumi's plugins have their own process groups.
	command.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cloudBefore, began := cloudCPU(t), time.Now()
	require.NoError(t, command.Start())

	ended, watched := make(chan struct{}), make(chan sample)
	go func() { watched <- watch(command.Process.Pid, ended) }()
	err := command.Wait()
	seconds := time.Since(began).Seconds()
	close(ended)
	result := <-watched
	require.NoError(t, err, "%s\n%s", command, &output)
	result.seconds, result.cloudCPU = seconds, cloudCPU(t)-cloudBefore
	return result
}

// watch adds up the high-water marks that the kernel keeps, so only a process's last moments can escape it.
func watch(session int, ended <-chan struct{}) (result sample) {
	seen := map[process]*usage{}
	ticker := time.NewTicker(100 * time.Millisecond)
	defer ticker.Stop()
	for interrupt, running := interrupted.Done(), true; running; {
		select {
		case <-ended:
			running = false
		case <-interrupt:
			interrupt = nil
			_ = syscall.Kill(-session, syscall.SIGINT)
		case <-ticker.C:
			for _, p := range processesIn(session) {
				if seen[p] == nil {
					seen[p] = &usage{}
				}
				seen[p].update(p)
			}
		}
	}
	var sharedMB float64
	for _, used := range seen {
		result.allMB, result.allCPU = result.allMB+used.peakMB, result.allCPU+used.cpu
		if used.ours {
			result.providers++
			result.providersMB, result.providersCPU = result.providersMB+used.peakMB-used.programMB, result.providersCPU+used.cpu
			result.providerMB, result.fileMB = max(result.providerMB, used.peakMB), max(result.fileMB, used.fileMB)
			sharedMB = max(sharedMB, used.programMB)
		}
	}
	result.providersMB += sharedMB
	return result
}

// usage is the most that one process was seen to use.
type usage struct {
	ours bool
	// programMB is the part of peakMB that maps the program, which its processes share.
	peakMB, programMB, fileMB, cpu float64
}

func (u *usage) update(p process) {
	u.peakMB, u.cpu = max(u.peakMB, p.memoryMB("VmHWM"), p.memoryMB("VmRSS")), max(u.cpu, p.cpuSeconds())
	if u.ours = u.ours || p.program() == plugin; u.ours {
		u.programMB, u.fileMB = max(u.programMB, p.memoryMB("RssFile")), max(u.fileMB, p.largestOpenFileMB())
	}
}

// cloudCPU is the processor time that the lab's OpenStack services have used so far.
func cloudCPU(t testing.TB) (seconds float64) {
	files, _ := filepath.Glob(filepath.Join(filepath.Dir(lab.Getenv(t, "OS_CLIENT_CONFIG_FILE")), "*.pid"))
	require.NotEmpty(t, files)
	for _, file := range files {
		text, err := os.ReadFile(file)
		require.NoError(t, err)
		pid, _, _ := bytes.Cut(text, []byte(" "))
		seconds += process("/proc/" + string(pid)).cpuSeconds()
	}
	return seconds
}
