package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// A sample is one run of one command.
type sample struct {
	seconds float64
	// Peak resident memory in MB: of all the command's processes, of ours together, and of the largest of ours.
	allMB, providersMB, providerMB float64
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
	began := time.Now()
	require.NoError(t, command.Start())

	ended, watched := make(chan struct{}), make(chan sample)
	go func() { watched <- watch(command.Process.Pid, ended) }()
	err := command.Wait()
	seconds := time.Since(began).Seconds()
	close(ended)
	result := <-watched
	require.NoError(t, err, "%s\n%s", command, &output)
	result.seconds = seconds
	return result
}

// watch adds up the high-water marks that the kernel keeps, so only a process's last moments can escape it.
func watch(session int, ended <-chan struct{}) (result sample) {
	all, ours := map[string]float64{}, map[string]float64{}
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
			for _, process := range processesIn(session) {
				all[process] = max(all[process], peakMB(process))
				if program, _ := os.Readlink(process + "/exe"); filepath.Base(program) == "pulumi-resource-openstackx" {
					ours[process] = all[process]
					result.fileMB = max(result.fileMB, largestOpenFileMB(process))
				}
			}
		}
	}
	for _, peak := range all {
		result.allMB += peak
	}
	for _, peak := range ours {
		result.providersMB += peak
		result.providerMB = max(result.providerMB, peak)
	}
	result.providers = len(ours)
	return result
}

func processesIn(session int) (found []string) {
	processes, _ := filepath.Glob("/proc/[0-9]*")
	for _, process := range processes {
		stat, _ := os.ReadFile(process + "/stat")
		// After the program's name: state, parent, group, session.
		fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
		if len(fields) > 3 && fields[3] == fmt.Sprint(session) {
			found = append(found, process)
		}
	}
	return found
}

var residentKiB = regexp.MustCompile(`(?m)^Vm(?:HWM|RSS):\s*(\d+)`)

func peakMB(process string) (peak float64) {
	status, _ := os.ReadFile(process + "/status")
	for _, match := range residentKiB.FindAllSubmatch(status, -1) {
		kib, _ := strconv.ParseFloat(string(match[1]), 64)
		peak = max(peak, kib*1024/1e6)
	}
	return peak
}

// largestOpenFileMB also sees a temporary file that has been unlinked.
func largestOpenFileMB(process string) (largest float64) {
	descriptors, _ := filepath.Glob(process + "/fd/*")
	for _, descriptor := range descriptors {
		if info, err := os.Stat(descriptor); err == nil && info.Mode().IsRegular() {
			largest = max(largest, float64(info.Size())/1e6)
		}
	}
	return largest
}
