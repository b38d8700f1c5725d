package main

import (
	"errors"
	"log"
	"time"
)

type containerStatus struct {
	Name         string `json:"name"`
	Image        string `json:"image"`
	Ready        bool   `json:"ready"`
	Started      bool   `json:"started"`
	RestartCount int    `json:"restartCount"`
	State        object `json:"state"`
	LastState    object `json:"lastState,omitempty"`
}

type condition struct {
	Type   string `json:"type"`
	Status string `json:"status"`
	Since  string `json:"lastTransitionTime"`
}

func now() string { return time.Now().UTC().Format(time.RFC3339) }

func waiting(reason, message string) object {
	return object{"waiting": object{"reason": reason, "message": message}}
}

// update changes a container's status and reports the pod's.
func (w *worker) update(name string, change func(*containerStatus)) {
	w.mutex.Lock()
	change(w.containers[name])
	w.mutex.Unlock()
	w.report("")
}

// report sends the pod's status, with the final phase once there is one.
func (w *worker) report(phase string) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	inits, initialized, _ := w.statuses(w.pod.Spec.InitContainers)
	containers, ready, begun := w.statuses(w.pod.Spec.Containers)
	switch {
	case phase != "":
	case begun:
		phase = "Running"
	default:
		phase = "Pending"
	}
	patch := object{"metadata": object{"uid": w.pod.Metadata.UID}, "status": object{
		"phase": phase, "startTime": w.begun, "hostIP": loopback, "podIP": w.ip, "podIPs": []object{{"ip": w.ip}},
		"initContainerStatuses": inits, "containerStatuses": containers,
		"conditions": []condition{
			w.condition("PodScheduled", true), w.condition("Initialized", initialized),
			w.condition("ContainersReady", ready), w.condition("Ready", ready),
		},
	}}
	for range 5 {
		err := w.api.call("PATCH", w.pod.path()+"/status", patch, nil)
		if err == nil || errors.Is(err, errNotFound) {
			return
		}
		log.Print(err)
		time.Sleep(time.Second)
	}
}

// statuses also tells whether all of the containers are ready, and whether all have run.
func (w *worker) statuses(containers []container) (statuses []*containerStatus, ready, begun bool) {
	ready, begun = true, true
	for _, c := range containers {
		status := w.containers[c.Name]
		statuses = append(statuses, status)
		ready = ready && status.Ready
		begun = begun && (status.State["waiting"] == nil || status.LastState != nil)
	}
	return statuses, ready, begun
}

func (w *worker) condition(name string, holds bool) condition {
	status := "False"
	if holds {
		status = "True"
	}
	if w.conditions[name].Status != status {
		w.conditions[name] = condition{name, status, now()}
	}
	return w.conditions[name]
}
