package lab

import (
	"path/filepath"
	"testing"
)

// NewCluster starts a second Kubernetes cluster for one test, and returns the path of its kubeconfig.
func NewCluster(t testing.TB) string {
	// Kubernetes listens on the ports from LAB_PORT + 10, which must be among those found free.
	const firstPort = 10
	private := NewPrivate(t)
	private.Scripts, private.Port = Path("tests/lab/kubernetes"), private.Port-firstPort
	private.MustRun(t, "up.sh")
	return filepath.Join(private.Dir, "kubeconfig")
}
