// Package walk takes two image catalogs, two flavor catalogs and a bastion through seeded random edits, moves, upstream
// changes, faults and kills. After each step it compares the cloud with a small model.
package walk

import (
	"math/rand/v2"
	"net/http"
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/openstackx/pulumi-openstackx/tests/support/cli"
	"github.com/openstackx/pulumi-openstackx/tests/support/faultproxy"
	"github.com/openstackx/pulumi-openstackx/tests/support/imagesource"
	"github.com/openstackx/pulumi-openstackx/tests/support/lab"
	"github.com/openstackx/pulumi-openstackx/tests/support/seriesrig"
)

type walk struct {
	t             *testing.T
	random        *rand.Rand
	cloud, tenant *lab.Cloud
	proxy         *faultproxy.Proxy
	source        *imagesource.Server
	stack         *cli.Stack
	flavorPrefix  string
	published     map[string]int

	seed  uint64
	model model
	// nightly is nil unless [WithNightly] was given.
	nightly *nightly
	// kept are the names that every program since the last clean run has had, and allowed is the access that any has given.
	kept, allowed []string
}

// Run walks. The seed decides the edits and faults, but not which of the engine's parallel requests a fault strikes.
func Run(t *testing.T, seed uint64, steps int, options ...func(*walk)) {
	w := &walk{
		t: t, random: rand.New(rand.NewPCG(seed, 0)), cloud: lab.NewProject(t, "admin"), tenant: lab.NewProject(t),
		source: imagesource.New(t), flavorPrefix: lab.Unique("walk") + "-", published: map[string]int{}, model: firstModel(),
		seed: seed,
	}
	for _, option := range options {
		option(w)
	}
	w.proxy = faultproxy.New(t, w.cloud)
	w.stack = cli.YAML(t, w.proxy.Cloud, "")
	w.converge()
	for step := 1; step <= steps; step++ {
		w.edit(step)
		disturbed := w.random.IntN(3) > 0
		if disturbed {
			w.disturb()
		}
		// Otherwise the next edit meets whatever the disturbed run left.
		if !disturbed || w.random.IntN(2) == 0 || step == steps {
			w.converge()
		}
	}
	// A build that upstream replaced is deleted one update later.
	w.converge()
	w.stack.ExpectNoChanges()
	w.stack.Destroy()
	require.Empty(t, w.observe().names)
	if w.nightly != nil {
		require.Empty(t, seriesrig.IDs(t, w.nightly.two))
	}
	require.Empty(t, w.cloud.Contents(t))
}

func (w *walk) edit(step int) {
	for range 1 + w.random.IntN(3) {
		var change string
		w.model, change = w.model.edited(w.random, step)
		w.t.Logf("step %d: %s", step, change)
	}
	if w.nightly != nil {
		w.t.Logf("step %d: the nightly image %s, and %s", step, w.nightly.edit(), w.nightly.edit())
	}
	names := w.model.names()
	w.kept = slices.DeleteFunc(w.kept, func(name string) bool { return !slices.Contains(names, name) })
	w.allowed = append(w.allowed, w.model.access()...)
}

// disturb runs an update on a bad day. Whatever happens in it, nothing may be lost, and a run that exits 0 must be true.
func (w *walk) disturb() {
	args := []string{"up"}
	if w.random.IntN(2) == 0 {
		args = append(args, "--continue-on-error")
	}
	victim, killed := &seriesrig.Victim{Stack: w.stack}, make(chan struct{})
	fault := faultproxy.Fault{Match: faultproxy.Match{Writes: true}, Skip: w.random.IntN(4)}
	trouble := pick(w.random, []string{"a neighbour fails", "writes are refused", "a response is lost", "the CLI is killed"})
	switch trouble {
	case "writes are refused":
		// Not a transient status, so that no time goes to retries.
		fault.Status, fault.Times = http.StatusForbidden, faultproxy.Always
	case "a response is lost":
		fault.Applied, fault.Reset = true, true
	case "the CLI is killed":
		// A kill while a parallel step saves the state can leave the local backend with an empty file.
		args = append(args, "--parallel", "1")
		fault.Applied, fault.Stall = w.random.IntN(2) == 0, true
		fault.Do = func(faultproxy.Request) {
			victim.Signal(os.Kill)
			close(killed)
		}
	}
	w.declare(trouble == "a neighbour fails")
	w.proxy.Inject(fault)
	err := victim.Run(args...)
	struck := slices.DeleteFunc(w.proxy.Requests(faultproxy.Match{}), func(r faultproxy.Request) bool { return !r.Struck })
	w.t.Logf("  %v while %s: struck %v, failed: %t", args, trouble, struck, err != nil)
	w.proxy.Reset()
	select {
	case <-killed:
		w.stack.EndOrphans()
		w.proxy.WaitIdle()
		victim.Recover()
	default:
	}

	if err == nil {
		w.requireModel()
		return
	}
	seen := w.observe()
	require.Subset(w.t, seen.names, w.kept, "a name is missing after:\n%v", err)
	require.Empty(w.t, seen.missingImages, "an image in use was deleted by:\n%v", err)
	require.Subset(w.t, w.allowed, seen.access, "access that no program gave, after:\n%v", err)
}

// converge requires that one clean run makes the program true.
func (w *walk) converge() {
	w.t.Log("  a clean up")
	w.declare(false)
	w.stack.Up()
	w.requireModel()
}

func (w *walk) requireModel() {
	seen := w.observe()
	require.ElementsMatch(w.t, w.model.names(), seen.names)
	require.ElementsMatch(w.t, w.model.access(), seen.access)
	require.Empty(w.t, seen.missingImages, "images that a server uses")
	require.Equal(w.t, 1, seen.servers)
	for name, e := range w.model.images {
		require.Equal(w.t, imagesource.SHA512(build(name, e)), seen.hashes[name], "the build of %s", name)
	}
	for name, e := range w.model.flavors {
		require.Equal(w.t, e.ram(), seen.rams[name], "the size of %s", name)
	}
	if w.nightly != nil {
		w.requireNightly()
	}
	w.kept, w.allowed = w.model.names(), w.model.access()
}
