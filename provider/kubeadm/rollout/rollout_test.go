package rollout

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/openstackx/pulumi-openstackx/provider/internal/component/problem"
)

// nodes reads keys such as c1 and w2. A ' marks the next generation, ? an unknown one,
// ! a server that never started, - one that was last updated without draining and * one that no update has recorded.
func nodes(text string) (all []Node) {
	for _, word := range strings.Fields(text) {
		node := Node{Key: word[:2], ControlPlane: word[0] == 'c', Generation: "1", NeverStarted: word[2:] == "!"}
		node.Removal = map[string]Removal{"-": Undrained, "*": Unrecorded}[word[2:]]
		if generation, marked := map[string]string{"'": "2", "?": ""}[word[2:]]; marked {
			node.Generation = generation
		}
		all = append(all, node)
	}
	return all
}

var all = Options{Wait: true, Drain: true}

func TestPlan(t *testing.T) {
	for _, c := range []struct {
		name, wanted, existing string
		options                Options
		want                   string
	}{
		{"a new cluster", "c1 c2 c3 w1", "", all, "found c1, add c2<c1, add c3<c2, add w1<c1"},
		{"without waiting, all follow the founder", "c1 c2 c3 w1", "", Options{}, "found c1, add c2<c1, add c3<c1, add w1<c1"},
		{"growing", "c1 w1 w2 w3", "c1 w1", Options{}, "keep c1, keep w1, add w2, add w3"},
		{"a lost first node joins", "c1 c2 c3", "c2 c3", all, "add c1, keep c2<c1, keep c3<c2"},
		{"a founder that never started founds again", "c1 w1", "c1!", all, "found c1, add w1<c1"},
		{"a running cluster's first node that never started joins", "c1 c2 c3", "c1! c2 c3", all, "add c1, keep c2<c1, keep c3<c2"},
		{"a roll", "c1' c2' c3' w1' w2' w3'", "c1 c2 c3 w1 w2", all,
			"replace c1, replace c2<c1, replace c3<c2, add w3<c1, replace w1<c3<w3, replace w2<w1"},
		{"a roll goes on where it stopped", "c1' c2' c3'", "c1' c3", all, "keep c1, add c2<c1, replace c3<c2"},
		{"a resumed roll waits for the worker that it last replaced", "c1 w1' w2'", "c1 w1' w2", all, "keep c1, keep w1<c1, replace w2<c1<w1"},
		{"one pool rolls beside a single control-plane node", "c1 w1' w2'", "c1 w1 w2", all, "keep c1, replace w1<c1, replace w2<w1"},
		{"an unknown generation", "c1?", "c1", all, "keep c1"},
		{"workers go without a drain", "c1", "c1 w1", Options{}, "keep c1"},
		{"also if they never had one", "c1", "c1- w1-", Options{}, "keep c1"},
		{"so do workers of a failed update", "c1", "c1 w1*", Options{Wait: true}, "keep c1"},
		{"a worker that never started needs none", "c1", "c1 w1!", all, "keep c1"},
		{"a failed update is run again", "c1 c2 c3", "c1 c2*", all, "keep c1, keep c2<c1, add c3<c2"},
		{"draining is turned on while the cluster grows", "c1 w1 w2", "c1- w1-", all, "keep c1, keep w1<c1, add w2<c1"},
	} {
		t.Run(c.name, func(t *testing.T) {
			var problems problem.List
			var said []string
			for _, step := range Plan(nodes(c.wanted), nodes(c.existing), c.options, &problems) {
				verb := []string{"keep", "add", "replace"}[step.Action]
				if step.RunsInit {
					verb = "found"
				}
				said = append(said, verb+" "+strings.Join(append([]string{step.Key}, step.After...), "<"))
			}
			require.NoError(t, problems.Err())
			assert.Equal(t, c.want, strings.Join(said, ", "))
		})
	}
}

func TestWhatWouldHarmTheClusterIsRefused(t *testing.T) {
	for _, c := range []struct {
		wanted, existing string
		options          Options
		want             string
	}{
		{"c1'", "c1", all, "generation: this would replace c1"},
		{"c1' c2' c3'", "c1", all, "generation: this would replace c1"},
		{"c1' c2' c3'", "c1 c2 c3!", all, "generation: this would replace c1"},
		{"c1 w1' w2'", "c1 w1 w2", Options{Drain: true}, "needs `waitForReady` and `drain`"},
		{"c1' c2' c3'", "c1 c2 c3", Options{Wait: true}, "needs `waitForReady` and `drain`"},
		{"c1", "c1 c2 c3", Options{Wait: true}, "controlPlane.count: a control-plane node must leave etcd"},
		{"c1 w1' w2'", "c1- w1- w2", all, "drain: drain is turned on in the same update that removes w1, so no drain"},
		{"c1 w1", "c1- w1- w2- w3-", all, "removes w2, w3, so no drain"},
		{"c1", "c1- c2- c3-", all, "removes c2, c3, so no drain"},
		{"c1", "c1 c2*", all, "controlPlane: the update that created c2 did not finish"},
		{"c1' c2' c3'", "c1* c2 c3", all, "that created c1 did not finish"},
		{"c1", "c1 w1*", all, "workers: the update that created w1 did not finish"},
		{"c1 w1'", "c1 w1*", all, "workers: the update that created w1 did not finish"},
		{"c1 w1", "w1", all, "all control-plane servers are gone"},
	} {
		var problems problem.List
		Plan(nodes(c.wanted), nodes(c.existing), c.options, &problems)
		assert.ErrorContains(t, problems.Err(), c.want, "%s from %s", c.wanted, c.existing)
	}
}

func TestNoPlanFoundsASecondClusterOrReplacesTwoNodesAtOnce(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		var wanted, existing string
		for kind, count := range []int{1 + 2*random.IntN(3), random.IntN(5)} {
			for number := 1; number <= 5; number++ {
				key := fmt.Sprint(" ", "cw"[kind:kind+1], number)
				if number <= count {
					wanted += key + "'"
				}
				existing += []string{"", key, key + "'", key + "'", key + "!"}[random.IntN(5)]
			}
		}
		var problems problem.List
		steps := Plan(nodes(wanted), nodes(existing), Options{random.IntN(4) > 0, random.IntN(4) > 0}, &problems)
		if problems.Len() > 0 {
			continue
		}
		before := map[string][]string{}
		var replaced []string
		for _, step := range steps {
			require.False(t, step.RunsInit && len(Started(nodes(existing))) > 0, existing)
			before[step.Key] = []string{}
			for _, key := range step.After {
				require.Contains(t, before, key, "steps come in order")
				before[step.Key] = slices.Concat(before[step.Key], before[key], []string{key})
			}
			if step.Action == Replace {
				require.Subset(t, before[step.Key], replaced, "%s from %s", wanted, existing)
				replaced = append(replaced, step.Key)
			}
		}
	}
}
