package main

import (
	"bytes"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// A process is a folder in /proc. Once it has ended, everything about it reads as zero.
type process string

// Fields of stat, counted from the one after the program's name.
const (
	statSession    = 3
	statUserTime   = 11
	statSystemTime = 12
	ticksPerSecond = 100
)

func processesIn(session int) (found []process) {
	folders, _ := filepath.Glob("/proc/[0-9]*")
	for _, folder := range folders {
		if process(folder).stat(statSession) == session {
			found = append(found, process(folder))
		}
	}
	return found
}

func (p process) stat(field int) (value int) {
	text, _ := os.ReadFile(string(p) + "/stat")
	if fields := strings.Fields(string(text[bytes.LastIndexByte(text, ')')+1:])); field < len(fields) {
		value, _ = strconv.Atoi(fields[field])
	}
	return value
}

func (p process) cpuSeconds() float64 {
	return float64(p.stat(statUserTime)+p.stat(statSystemTime)) / ticksPerSecond
}

func (p process) program() string {
	path, _ := os.Readlink(string(p) + "/exe")
	return filepath.Base(path)
}

// memoryMB reads a line of status, such as VmHWM.
func (p process) memoryMB(name string) float64 {
	status, _ := os.ReadFile(string(p) + "/status")
	_, rest, _ := strings.Cut(string(status), "\n"+name+":")
	number, _, _ := strings.Cut(rest, "kB")
	kib, _ := strconv.ParseFloat(strings.TrimSpace(number), 64)
	return kib * 1024 / 1e6
}

// largestOpenFileMB also sees a temporary file that has been unlinked.
func (p process) largestOpenFileMB() (largest float64) {
	descriptors, _ := filepath.Glob(string(p) + "/fd/*")
	for _, descriptor := range descriptors {
		if info, err := os.Stat(descriptor); err == nil && info.Mode().IsRegular() {
			largest = max(largest, float64(info.Size())/1e6)
		}
	}
	return largest
}
