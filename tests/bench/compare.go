package main

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"testing"
)

const (
	us          = "openstackx"
	handWritten = "hand-written"
)

// A contender does the work once, from a clean start, and checks the outcome.
type contender struct {
	name string
	run  func(testing.TB) sample
}

// samples are all runs of one contender; none if it was skipped.
type samples []sample

// compare lets the contenders take turns, so that a busy minute does not fall on one alone.
func compare(t testing.TB, contenders ...contender) map[string]samples {
	results := map[string]samples{}
	for run := range *runs {
		for _, c := range contenders {
			if *skip != "" && !strings.HasPrefix(c.name, us) && regexp.MustCompile(*skip).MatchString(c.name) {
				continue
			}
			var got sample
			if !within(func(t testing.TB) { got = c.run(t) }) {
				t.Fatalf("%s failed", c.name)
			}
			t.Logf("%-24s run %d: %6.2f s, %4.0f MB in all, %3.0f MB in our provider", c.name, run+1, got.seconds, got.allMB, got.providerMB)
			results[c.name] = append(results[c.name], got)
		}
	}
	return results
}

func (s samples) sorted(of func(sample) float64) (values []float64) {
	for _, one := range s {
		values = append(values, of(one))
	}
	if values == nil {
		return []float64{math.NaN()}
	}
	slices.Sort(values)
	return values
}

func (s samples) median(of func(sample) float64) float64 {
	values := s.sorted(of)
	return (values[(len(values)-1)/2] + values[len(values)/2]) / 2
}

func (s samples) most(of func(sample) float64) float64 { return slices.Max(s.sorted(of)) }

func (s samples) seconds() float64 { return s.median(func(s sample) float64 { return s.seconds }) }

func (s samples) providerMB() float64 { return s.most(func(s sample) float64 { return s.providerMB }) }

func (s samples) String() string {
	return fmt.Sprintf("%.1f s (%.0f MB)", s.seconds(), s.most(func(s sample) float64 { return s.allMB }))
}

type verdict string

const unjudged verdict = ""

// met judges a goal. At another scale the goals mean nothing.
func met(reached bool) verdict {
	switch {
	case *scale != 1:
		return unjudged
	case reached:
		return "met"
	}
	return "**missed**"
}

type table struct{ lines, profiles []string }

// profile reports where the processor time of the named contenders went.
func (t *table) profile(work string, results map[string]samples, names ...string) {
	for _, name := range names {
		if got := results[name]; got != nil {
			t.profiles = append(t.profiles, fmt.Sprintf("| %s | %s | %.1f | %.1f | %.1f | %.1f |", work, name, got.seconds(),
				got.median(func(s sample) float64 { return s.providersCPU }),
				got.median(func(s sample) float64 { return s.allCPU - s.providersCPU }),
				got.median(func(s sample) float64 { return s.cloudCPU })))
		}
	}
}

// add leaves out a finding that rests on a skipped contender.
func (t *table) add(work, measured, goal string, result verdict) {
	if !strings.Contains(measured, "NaN") {
		t.lines = append(t.lines, fmt.Sprintf("| %s | %s | %s | %s |", work, measured, goal, result))
	}
}

// faster reports how many times faster than a peer we are. A goal of 0 is none.
func (t *table) faster(work string, results map[string]samples, peer string, goal float64) {
	ratio := results[peer].seconds() / results[us].seconds()
	measured := fmt.Sprintf("%s against %s for %s: **%.3g× the speed**", results[us], results[peer], peer, ratio)
	if goal == 0 {
		t.add(work, measured, "", unjudged)
	} else {
		t.add(work, measured, fmt.Sprintf("%g× or more", goal), met(ratio >= goal))
	}
}

// close reports how many times as long as a peer we take, beyond an `up` with nothing to do where that was timed.
func (t *table) close(work string, results map[string]samples, peer string, goal float64) {
	ours := results[us].String()
	if idle := results[us].median(func(s sample) float64 { return s.idleSeconds }); idle > 0 {
		ours += fmt.Sprintf(" less %.1f s for an idle `up`,", idle)
	}
	ratio := results[us].median(func(s sample) float64 { return s.seconds - s.idleSeconds }) / results[peer].seconds()
	t.add(work, fmt.Sprintf("%s against %s for %s: **%.2f× the time**", ours, results[peer], peer, ratio),
		fmt.Sprintf("%g× or less", goal), met(ratio <= goal))
	t.profile(work, results, us, peer)
}

func (t *table) String() string {
	return "| Work | Measured | Goal | |\n|---|---|---|---|\n" + strings.Join(t.lines, "\n") +
		"\n\nMemory in brackets is the sum of the peaks of all of a command's processes, Pulumi's included.\n\n" +
		"| Work | By | Elapsed s | Processor s: our plugin | the command's other processes | the cloud |\n|---|---|--:|--:|--:|--:|\n" +
		strings.Join(t.profiles, "\n") + "\n"
}
