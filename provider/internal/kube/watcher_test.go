package kube

import (
	"context"
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/rest"

	"github.com/openstackx/pulumi-openstackx/provider/internal/fetch/retry"
)

// scripted answers by the last part of the path, each reply in turn and then the last one for ever. "" is a 404.
func scripted(t *testing.T, replies map[string][]string) (Watcher, *[]string) {
	var mutex sync.Mutex
	var calls []string
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mutex.Lock()
		defer mutex.Unlock()
		name := path.Base(r.URL.Path)
		calls = append(calls, r.Method+" "+name)
		if r.Method != http.MethodGet {
			anObject(w, r)
			return
		}
		reply := replies[name][0]
		if len(replies[name]) > 1 {
			replies[name] = replies[name][1:]
		}
		if reply == "" {
			refuse(http.StatusNotFound, "")(w, r)
		} else {
			answer(http.StatusOK, reply)(w, r)
		}
	}))
	t.Cleanup(server.Close)
	client, err := NewClient(&rest.Config{Host: server.URL}, retry.Default)
	require.NoError(t, err)
	return Watcher{Client: client, Namespace: "ns", OwnerID: "m", Status: func(string) {}}, &calls
}

func onePod(phase, reason string, restarts int) string {
	return fmt.Sprintf(`{"kind": "PodList", "apiVersion": "v1", "items": [{"metadata": {"namespace": "ns", "name": "p"}, "status": {"phase": %q, "containerStatuses":
		[{"image": "heat:x", "restartCount": %d, "state": {"waiting": {"reason": %q, "message": "why"}}}]}}]}`, phase, restarts, reason)
}

const (
	oldPodRemains = `{"kind": "Deployment", "spec": {"replicas": 1}, "status": {"replicas": 2, "updatedReplicas": 1, "readyReplicas": 1}}`
	ourJob        = `{"kind": "Job", "metadata": {"annotations": {"openstackx/mark": "m"}}}`
	rolledOut     = `{"kind": "Deployment", "spec": {"replicas": 1}, "status": {"replicas": 1, "updatedReplicas": 1, "readyReplicas": 1}}`
)

func TestACrashingPodIsReportedWithItsLog(t *testing.T) {
	w, _ := scripted(t, map[string][]string{
		"api": {oldPodRemains}, "pods": {onePod("Running", "", 0), onePod("Running", "CrashLoopBackOff", 1)},
		"log": {"cannot reach rabbit://heat:hunter2@a,heat:hunter2@b/heat"},
	})
	err := w.AwaitWorkload(t.Context(), "deployments/api")
	require.ErrorContains(t, err, "ns/p keeps crashing")
	assert.ErrorContains(t, err, "cannot reach rabbit://heat:[secret]@b/heat")
}

func TestAQuotedLogHasNoneOfThePodsSecrets(t *testing.T) {
	const spec = `"spec": {"volumes": [{"secret": {"secretName": "conf"}}, {}], "containers": [{"envFrom": [{"secretRef": {"name": "theirs"}}],
		"env": [{"value": "a"}, {"valueFrom": {"secretKeyRef": {"name": "env"}}}]}]}, "status"`
	secret := func(text string) []string {
		return []string{`{"kind": "Secret", "data": {"a": "` + base64.StdEncoding.EncodeToString([]byte(text)) + `"}}`}
	}
	crash := func(theirs []string) error {
		w, _ := scripted(t, map[string][]string{
			"api":  {oldPodRemains},
			"pods": {onePod("Running", "", 0), strings.Replace(onePod("Running", "CrashLoopBackOff", 1), `"status"`, spec, 1)},
			"env":  secret("first line\nhunter'second"), "theirs": theirs, "conf": secret("region = \"One\"\npassword = \"swordfish\"\n"),
			"log": {`hunter'\''second' xyz swordfish in One`},
		})
		return w.AwaitWorkload(t.Context(), "deployments/api")
	}
	assert.ErrorContains(t, crash(secret("xyz\n")), `[secret]'\''[secret]' [secret] [secret] in One`)
	err := crash([]string{""})
	require.ErrorContains(t, err, "which is not quoted")
	assert.NotContains(t, err.Error(), "xyz")
}

func TestAStartThatKeepsFailingIsReportedWithItsLog(t *testing.T) {
	await := func(pod string, logs ...string) error {
		replies := slices.Repeat([]string{oldPodRemains}, len(logs))
		w, _ := scripted(t, map[string][]string{"api": append(replies, rolledOut), "pods": {pod}, "log": logs})
		w.RetryText = "retry"
		return w.AwaitWorkload(t.Context(), "deployments/api")
	}
	running, times := onePod("Running", "", 0), func(n int) string { return "starting " + strings.Repeat("retry ", n) }
	assert.NoError(t, await(running, times(0), times(3)), "a few failures")
	assert.NoError(t, await(running, times(9), times(10)), "the cause may have been fixed since")
	assert.ErrorContains(t, await(running, times(9), times(11)), "keeps failing to finish its start-up; the last lines")

	private := strings.Replace(running, `"name": "p"`, `"name": "p", "annotations": {"openstackx/private-log": "it is private"}`, 1)
	err := await(private, times(0), times(4))
	require.ErrorContains(t, err, "not quoted because it is private")
	assert.NotContains(t, err.Error(), "starting")
}

func TestEarlierCrashesAreIgnored(t *testing.T) {
	w, _ := scripted(t, map[string][]string{"api": {oldPodRemains, oldPodRemains, rolledOut}, "pods": {onePod("Running", "CrashLoopBackOff", 7)}})
	assert.NoError(t, w.AwaitWorkload(t.Context(), "deployments/api"))
}

func TestAMissingImageEndsTheWaitAndTheJob(t *testing.T) {
	w, calls := scripted(t, map[string][]string{"sync": {"", ourJob}, "pods": {onePod("Pending", "ImagePullBackOff", 0)}})
	assert.ErrorContains(t, w.RunJob(t.Context(), "sync", "{}"), "cannot pull its image heat:x: why")
	assert.Contains(t, *calls, "DELETE sync")
}

func TestAnInterruptedWaitSaysWhatItWaitedFor(t *testing.T) {
	w, _ := scripted(t, map[string][]string{"api": {oldPodRemains}, "pods": {onePod("Pending", "ContainerCreating", 0)}})
	ctx, cancel := context.WithCancel(t.Context())
	w.Status = func(string) { cancel() }
	assert.ErrorContains(t, w.AwaitWorkload(ctx, "deployments/api"), "interrupted while waiting for deployments ns/api (1 of 1 ready): why")
}

func TestARunningMigrationIsNotKilled(t *testing.T) {
	w, calls := scripted(t, map[string][]string{"sync": {ourJob, ourJob, ""}, "pods": {onePod("Running", "", 0), onePod("Succeeded", "", 0)}})
	require.NoError(t, w.RemoveJob(t.Context(), "sync"))
	assert.Equal(t, []string{"GET sync", "GET pods", "GET sync", "GET pods", "DELETE sync", "GET sync"}, *calls)
}

func TestSomeoneElsesJobIsLeftAlone(t *testing.T) {
	for _, job := range []string{`{"kind": "Job"}`, `{"kind": "Job", "metadata": {"annotations": {"openstackx/mark": "another"}}}`} {
		w, calls := scripted(t, map[string][]string{"sync": {job}})
		require.ErrorContains(t, w.RunJob(t.Context(), "sync", "{}"), "jobs ns/sync already exists and does not belong to this component")
		require.NoError(t, w.RemoveJob(t.Context(), "sync"))
		assert.Equal(t, []string{"GET sync", "GET sync"}, *calls)
	}
}
