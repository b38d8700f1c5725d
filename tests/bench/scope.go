package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
)

// After Ctrl-C no further command starts, and the scopes clean up.
var interrupted, _ = signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)

// A scope is as much of a test as the lab's helpers need, so that the benchmark can share them.
type scope struct {
	testing.TB
	cleanups []func()
	failed   bool
}

// within runs do and then its clean-ups, and reports whether all went well.
func within(do func(testing.TB)) bool {
	s := &scope{}
	s.guarded(func() { do(s) })
	for len(s.cleanups) > 0 {
		last := s.cleanups[len(s.cleanups)-1]
		s.cleanups = s.cleanups[:len(s.cleanups)-1]
		s.guarded(last)
	}
	return !s.failed
}

// guarded gives FailNow a goroutine to end.
func (s *scope) guarded(do func()) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		do()
	}()
	<-done
}

func (s *scope) Helper()           {}
func (s *scope) Name() string      { return "bench" }
func (s *scope) Cleanup(do func()) { s.cleanups = append(s.cleanups, do) }

func (s *scope) Logf(format string, args ...any) { fmt.Fprintf(os.Stderr, format+"\n", args...) }

func (s *scope) Errorf(format string, args ...any) {
	s.failed = true
	s.Logf(format, args...)
}

func (s *scope) FailNow() {
	s.failed = true
	runtime.Goexit()
}

func (s *scope) Fatalf(format string, args ...any) {
	s.Errorf(format, args...)
	s.FailNow()
}

func (s *scope) Fatal(args ...any) { s.Fatalf("%s", fmt.Sprint(args...)) }

func (s *scope) TempDir() string {
	folder, err := os.MkdirTemp("", "openstackx-bench-")
	require.NoError(s, err)
	s.Cleanup(func() { _ = os.RemoveAll(folder) })
	return folder
}
