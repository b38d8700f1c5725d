package main

import (
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

// shortestTimeout keeps a busy test machine from failing healthy containers.
const shortestTimeout = 5 * time.Second

// Like the kubelet, probes check no certificate. They follow no redirect, which could lead off loopback.
var probeClient = &http.Client{
	Transport:     &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}, DisableKeepAlives: true},
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

// choosePorts gives each port of the pod a free one on loopback, and notes it on the pod.
func (w *worker) choosePorts() error {
	w.ports = map[int]int{}
	annotations := object{}
	for _, c := range w.pod.Spec.Containers {
		for _, port := range c.allPorts() {
			listener, err := net.Listen("tcp", loopback+":0")
			if err != nil {
				return err
			}
			defer listener.Close() // held until all are chosen, so that they differ
			w.ports[port] = listener.Addr().(*net.TCPAddr).Port
			annotations["lab/port-"+strconv.Itoa(port)] = strconv.Itoa(w.ports[port])
		}
	}
	return w.api.call("PATCH", w.pod.path(), object{"metadata": object{"annotations": annotations}}, nil)
}

func (c container) allPorts() (ports []int) {
	for _, port := range c.Ports {
		ports = append(ports, port.ContainerPort)
	}
	for _, p := range []*probe{c.StartupProbe, c.ReadinessProbe, c.LivenessProbe} {
		if p != nil {
			ports = append(ports, c.probedPort(p))
		}
	}
	return slices.DeleteFunc(ports, func(port int) bool { return port == 0 })
}

// probedPort is 0 for a probe that has none.
func (c container) probedPort(p *probe) int {
	var port any
	if p.HTTPGet != nil {
		port = p.HTTPGet.Port
	} else if p.TCPSocket != nil {
		port = p.TCPSocket.Port
	}
	for _, declared := range c.Ports {
		if declared.Name == port {
			return declared.ContainerPort
		}
	}
	number, _ := port.(float64)
	return int(number)
}

// watchProbes keeps a running container's status true until ctx ends. It calls kill if the container must restart.
func (w *worker) watchProbes(ctx context.Context, c container, box *sandbox, kill func()) {
	if !slices.ContainsFunc(w.pod.Spec.Containers, func(main container) bool { return main.Name == c.Name }) {
		return // an init container is ready when it has ended
	}
	started := c.StartupProbe == nil
	w.repeat(ctx, c, box, c.StartupProbe, func(passed bool) bool {
		started = passed
		return false
	})
	if !started {
		kill()
		return
	}
	w.update(c.Name, func(s *containerStatus) { s.Started, s.Ready = true, c.ReadinessProbe == nil })

	var readiness sync.WaitGroup
	defer readiness.Wait()
	readiness.Go(func() {
		w.repeat(ctx, c, box, c.ReadinessProbe, func(passed bool) bool {
			w.update(c.Name, func(s *containerStatus) { s.Ready = passed })
			return true
		})
	})
	w.repeat(ctx, c, box, c.LivenessProbe, func(passed bool) bool {
		if !passed {
			kill()
		}
		return passed
	})
}

// repeat runs a probe, and calls verdict whenever a run of equal results reaches its threshold, until that returns false.
func (w *worker) repeat(ctx context.Context, c container, box *sandbox, p *probe, verdict func(passed bool) bool) {
	if p == nil {
		return
	}
	successes, failures := 0, 0
	for wait := p.InitialDelaySeconds; sleep(ctx, time.Duration(wait)*time.Second); wait = p.PeriodSeconds {
		if w.passes(ctx, c, box, p) {
			successes, failures = successes+1, 0
		} else {
			successes, failures = 0, failures+1
		}
		if (successes == p.SuccessThreshold || failures == p.FailureThreshold) && !verdict(successes > 0) {
			return
		}
	}
}

func (w *worker) passes(ctx context.Context, c container, box *sandbox, p *probe) bool {
	ctx, cancel := context.WithTimeout(ctx, max(shortestTimeout, time.Duration(p.TimeoutSeconds)*time.Second))
	defer cancel()
	address := fmt.Sprintf("%s:%d", loopback, w.ports[c.probedPort(p)])
	switch {
	case p.Exec != nil:
		code, _ := box.run(ctx, p.Exec.Command, nil, 0)
		return code == 0
	case p.TCPSocket != nil:
		connection, err := new(net.Dialer).DialContext(ctx, "tcp", address)
		return err == nil && connection.Close() == nil
	case p.HTTPGet != nil:
		url := strings.ToLower(p.HTTPGet.Scheme) + "://" + address + "/" + strings.TrimPrefix(p.HTTPGet.Path, "/")
		request, err := http.NewRequestWithContext(ctx, "GET", url, nil)
		if err != nil {
			return false
		}
		for _, header := range p.HTTPGet.HTTPHeaders {
			request.Header.Add(header.Name, header.Value)
		}
		response, err := probeClient.Do(request)
		return err == nil && response.Body.Close() == nil && response.StatusCode < 400
	}
	return false
}
