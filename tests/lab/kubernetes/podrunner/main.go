// Command podrunner stands in for the scheduler and the kubelet where no container can run. It runs each
// container of each pod as a host process and reports what becomes of it. See ../README.md.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"time"
)

const nodeName = "lab"

// A node runs all pods of the cluster.
type node struct {
	api                                 *client
	dir, images, programs, tools, bwrap string
	workers                             map[string]*worker // by pod UID
	started                             int
}

func main() {
	n := &node{workers: map[string]*worker{}}
	server := flag.String("server", "", "the API server's URL")
	ca := flag.String("ca", "", "file with the API server's certificate")
	token := flag.String("token", "", "file with an administrator's token")
	flag.StringVar(&n.dir, "dir", "", "folder for the pods' volumes and logs")
	flag.StringVar(&n.images, "images", "", "folder with a launcher for each image")
	flag.StringVar(&n.programs, "programs", "", "folder with further programs for the pods' PATH")
	flag.StringVar(&n.tools, "tools", "", "folder that pods must see at its own path")
	flag.StringVar(&n.bwrap, "bwrap", "bwrap", "the bubblewrap program")
	flag.Parse()

	var err error
	if n.api, err = newClient(*server, *ca, *token); err != nil {
		log.Fatal(err)
	}
	if err := n.register(serveLogs(n.dir)); err != nil {
		log.Fatal(err)
	}
	for {
		if err := n.sync(); err != nil {
			log.Print(err)
			time.Sleep(time.Second)
		}
	}
}

func (n *node) register(logsPort int) error {
	return n.api.call("POST", "/api/v1/nodes", object{
		"metadata": object{"name": nodeName},
		"status": object{
			"addresses":       []object{{"type": "InternalIP", "address": loopback}},
			"daemonEndpoints": object{"kubeletEndpoint": object{"Port": logsPort}},
			"conditions":      []object{{"type": "Ready", "status": "True"}},
		},
	}, nil)
}

// sync starts and stops workers to match the cluster's pods, then waits for the next change.
func (n *node) sync() error {
	var list struct {
		Metadata metadata
		Items    []pod
	}
	if err := n.api.call("GET", "/api/v1/pods", nil, &list); err != nil {
		return err
	}
	present := map[string]bool{}
	for _, p := range list.Items {
		present[p.Metadata.UID] = true
		if err := n.syncPod(p); err != nil {
			log.Printf("%s: %v", p.path(), err)
		}
	}
	for uid, w := range n.workers {
		if !present[uid] {
			w.stop()
			delete(n.workers, uid)
		}
	}
	return n.api.awaitChange("/api/v1/pods", list.Metadata.ResourceVersion)
}

func (n *node) syncPod(p pod) error {
	if p.Spec.NodeName == "" {
		return n.api.call("POST", p.path()+"/binding", object{
			"metadata": object{"name": p.Metadata.Name}, "target": object{"kind": "Node", "name": nodeName},
		}, nil)
	}
	w, known := n.workers[p.Metadata.UID]
	if !known {
		n.started++
		// Endpoints may not be on loopback, so the pod is labelled with a documentation address that nothing uses.
		w = newWorker(n, p, fmt.Sprintf("198.51.100.%d", 1+n.started%254))
		n.workers[p.Metadata.UID] = w
	}
	if p.Metadata.DeletionTimestamp != "" {
		w.stop()
	}
	if !known {
		go w.run()
	}
	return nil
}

// sleep returns false if ctx ends first.
func sleep(ctx context.Context, wait time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(wait):
		return true
	}
}
