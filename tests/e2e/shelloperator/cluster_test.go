package shelloperator

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/openstackx/pulumi-openstackx/tests/e2e/cli"
	"github.com/openstackx/pulumi-openstackx/tests/e2e/lab"
)

// A namespace runs kubectl in itself.
type namespace string

func newNamespace(t *testing.T) namespace {
	n := namespace(lab.Unique("shell"))
	t.Cleanup(func() { n.kubectl(t, "delete", "namespace", string(n), "--wait=false", "--ignore-not-found") })
	return n
}

func (n namespace) kubectl(t *testing.T, args ...string) string {
	t.Helper()
	return lab.Run(t, lab.Command(t, "kubectl", append([]string{"--namespace", string(n)}, args...)...))
}

func (n namespace) get(t *testing.T, args ...string) (object lab.Object) {
	t.Helper()
	require.NoError(t, json.Unmarshal([]byte(n.kubectl(t, append([]string{"get", "--output=json"}, args...)...)), &object))
	return object
}

func (n namespace) apply(t *testing.T, objects string) {
	t.Helper()
	command := lab.Command(t, "kubectl", "apply", "--namespace", string(n), "--filename=-")
	command.Stdin = strings.NewReader(objects)
	lab.Run(t, command)
}

const operatorPods = "--selector=app.kubernetes.io/name=shell-operator"

func (n namespace) log(t *testing.T) string {
	t.Helper()
	return n.kubectl(t, "logs", operatorPods, "--tail=-1")
}

// await shows the operator's log if the condition never holds.
func (n namespace) await(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !holds(); time.Sleep(300 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("waited in vain for %s\n%s", what, n.log(t))
		}
	}
}

func (n namespace) awaitLog(t *testing.T, text string) {
	t.Helper()
	n.await(t, text, func() bool { return strings.Contains(n.log(t), text) })
}

// permissions asks the API server what an account may do in a namespace, beyond what every account may.
func permissions(t *testing.T, home namespace, account string, in namespace) []string {
	t.Helper()
	of := func(account string) (rules []string) {
		listing := in.kubectl(t, "auth", "can-i", "--list", "--no-headers", "--as=system:serviceaccount:"+string(home)+":"+account)
		for line := range strings.Lines(listing) {
			rules = append(rules, strings.ReplaceAll(strings.Join(strings.Fields(line), " "), " []", ""))
		}
		return rules
	}
	common := of("anyone")
	return slices.DeleteFunc(of(account), func(rule string) bool { return slices.Contains(common, rule) })
}

func edit(t *testing.T, stack *cli.Stack, file, before, after string) {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(stack.Dir, file))
	require.NoError(t, err)
	require.Contains(t, string(text), before)
	stack.WriteFile(file, strings.Replace(string(text), before, after, 1))
}

// mostAtOnce replays all that has happened to the operator's pods since a listing, up to the start of a new pod.
func (n namespace) mostAtOnce(t *testing.T, listing lab.Object) (most int) {
	t.Helper()
	running := map[string]bool{}
	for _, pod := range listing.Objects("items") {
		running[pod.Object("metadata").String("name")] = true
	}
	events := json.NewDecoder(strings.NewReader(n.kubectl(t, "get", "--raw",
		n.podsURL()+"&watch=true&timeoutSeconds=2&resourceVersion="+listing.Object("metadata").String("resourceVersion"))))
	started := 0
	for events.More() {
		var event lab.Object
		require.NoError(t, events.Decode(&event))
		name, phase := event.Object("object").Object("metadata").String("name"), event.Object("object").Object("status").String("phase")
		if event.String("type") == "ADDED" {
			running[name] = true
			started++
		} else if event.String("type") == "DELETED" || phase == "Succeeded" || phase == "Failed" {
			delete(running, name)
		}
		most = max(most, len(running))
	}
	assert.Equal(t, 1, started, "new pods")
	return most
}

func (n namespace) podsURL() string {
	return "/api/v1/namespaces/" + string(n) + "/pods?labelSelector=app.kubernetes.io/name%3Dshell-operator"
}
