package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"
)

// A worker sees one pod through its life.
type worker struct {
	*node
	pod   pod
	ip    string
	ports map[int]int // the port in the pod's spec -> the one on loopback
	ctx   context.Context
	stop  context.CancelFunc

	mutex      sync.Mutex
	begun      string
	containers map[string]*containerStatus
	conditions map[string]condition
}

func newWorker(n *node, p pod, ip string) *worker {
	w := &worker{node: n, pod: p, ip: ip, begun: now(), containers: map[string]*containerStatus{}, conditions: map[string]condition{}}
	w.ctx, w.stop = context.WithCancel(context.Background())
	for _, c := range slices.Concat(p.Spec.InitContainers, p.Spec.Containers) {
		w.containers[c.Name] = &containerStatus{Name: c.Name, Image: c.Image, State: waiting("PodInitializing", "")}
	}
	return w
}

func podFolder(dir, namespace, name string) string { return filepath.Join(dir, namespace+"_"+name) }

func (w *worker) file(parts ...string) string {
	return filepath.Join(podFolder(w.dir, w.pod.Metadata.Namespace, w.pod.Metadata.Name), filepath.Join(parts...))
}

func (w *worker) run() {
	phase := "Failed"
	if w.runContainers() {
		phase = "Succeeded"
	}
	w.report(phase)

	<-w.ctx.Done()
	err := w.api.call("DELETE", w.pod.path(), object{"gracePeriodSeconds": 0, "preconditions": object{"uid": w.pod.Metadata.UID}}, nil)
	if err != nil && !errors.Is(err, errNotFound) {
		log.Print(err)
	}
}

// runContainers returns when no container will run again, and tells whether all ended well.
func (w *worker) runContainers() bool {
	for err := w.prepare(); err != nil; err = w.prepare() {
		for name := range w.containers {
			w.update(name, func(s *containerStatus) { s.State = waiting("ContainerCreating", err.Error()) })
		}
		if !sleep(w.ctx, time.Second) {
			return false
		}
	}
	for _, c := range w.pod.Spec.InitContainers {
		if !w.supervise(c, false) {
			return false
		}
		w.update(c.Name, func(s *containerStatus) { s.Ready = true })
	}
	results := make(chan bool)
	for _, c := range w.pod.Spec.Containers {
		go func() { results <- w.supervise(c, w.pod.Spec.RestartPolicy == "Always") }()
	}
	succeeded := true
	for range w.pod.Spec.Containers {
		succeeded = <-results && succeeded
	}
	return succeeded
}

func (w *worker) prepare() error {
	// A StatefulSet's pod has the name of the one before it.
	if err := os.RemoveAll(w.file()); err != nil {
		return err
	}
	for _, v := range w.pod.Spec.Volumes {
		if err := w.writeVolume(v); err != nil {
			return fmt.Errorf("volume %s: %w", v.Name, err)
		}
	}
	return w.choosePorts()
}

// supervise runs a container as often as the restart policy asks, and tells whether its last run ended well.
func (w *worker) supervise(c container, always bool) bool {
	for runs, wait := 0, time.Second; w.ctx.Err() == nil; wait = min(2*wait, 30*time.Second) {
		box, reason, err := w.sandbox(c)
		if err != nil {
			w.update(c.Name, func(s *containerStatus) { s.State = waiting(reason, err.Error()) })
			sleep(w.ctx, time.Second)
			continue
		}
		code := w.runOnce(c, box, runs)
		runs++
		if w.ctx.Err() != nil || w.pod.Spec.RestartPolicy == "Never" || code == 0 && !always {
			return code == 0
		}
		w.update(c.Name, func(s *containerStatus) {
			s.LastState, s.State = s.State, waiting("CrashLoopBackOff", fmt.Sprintf("back-off %s restarting failed container", wait))
		})
		sleep(w.ctx, wait)
	}
	return false
}

// runOnce returns the container's exit code.
func (w *worker) runOnce(c container, box *sandbox, restarts int) int {
	ctx, end := context.WithCancel(w.ctx)
	defer end()
	started := now()
	w.update(c.Name, func(s *containerStatus) {
		s.State, s.RestartCount = object{"running": object{"startedAt": started}}, restarts
	})
	var probes sync.WaitGroup
	probes.Go(func() { w.watchProbes(ctx, c, box, end) })

	code, message := 128, ""
	output, err := os.Create(w.file(c.Name + ".log"))
	if err == nil {
		defer output.Close()
		code, err = box.run(ctx, box.command, output, time.Duration(w.pod.Spec.TerminationGracePeriodSeconds)*time.Second)
	}
	end()
	probes.Wait()

	reason := "Completed"
	if err != nil {
		reason, message = "StartError", err.Error()
	} else if code != 0 {
		reason = "Error"
	}
	w.update(c.Name, func(s *containerStatus) {
		s.Ready, s.Started = false, false
		s.State = object{"terminated": object{"exitCode": code, "reason": reason, "message": message, "startedAt": started, "finishedAt": now()}}
	})
	return code
}
