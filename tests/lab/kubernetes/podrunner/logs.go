package main

import (
	"bytes"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strconv"
)

// serveLogs answers the API server's requests for containers' logs, and returns its port on loopback.
func serveLogs(dir string) int {
	routes := http.NewServeMux()
	routes.HandleFunc("GET /containerLogs/{namespace}/{pod}/{container}", func(reply http.ResponseWriter, request *http.Request) {
		name := filepath.Join(podFolder("", request.PathValue("namespace"), request.PathValue("pod")), request.PathValue("container")+".log")
		text, err := os.ReadFile(filepath.Join(dir, filepath.Join("/", name)))
		if err != nil {
			http.Error(reply, "the container has not run", http.StatusBadRequest)
			return
		}
		lines := slices.Collect(bytes.Lines(text))
		if tail, err := strconv.Atoi(request.FormValue("tailLines")); err == nil && tail >= 0 && tail < len(lines) {
			lines = lines[len(lines)-tail:]
		}
		_, _ = reply.Write(bytes.Join(lines, nil))
	})
	// The API server insists on TLS but checks no node's certificate.
	return httptest.NewTLSServer(routes).Listener.Addr().(*net.TCPAddr).Port
}
