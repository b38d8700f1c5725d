package main

import (
	"fmt"
	"slices"
	"strings"
)

// A table is the findings, in the Markdown of docs/performance.md.
type table struct {
	comparisons, measures, processors lines
}

// lines leave out the first cell where it repeats the one above.
type lines struct{ text, last string }

// add leaves out a finding that rests on a skipped contender.
func (l *lines) add(work string, cells ...string) {
	if slices.ContainsFunc(cells, func(cell string) bool { return strings.Contains(cell, "NaN") }) {
		return
	}
	if work != l.last {
		l.text += "| " + work + " "
	} else {
		l.text += "| "
	}
	l.text += "| " + strings.Join(cells, " | ") + " |\n"
	l.last = work
}

func (l lines) under(heading string) string {
	if l.text == "" {
		return ""
	}
	return heading + "\n" + l.text + "\n"
}

// judged marks a goal that was missed. At another scale the goals mean nothing.
func judged(goal string, reached bool) string {
	if !reached && *scale == 1 {
		return goal + ": **missed**"
	}
	return goal
}

func (t *table) compared(work string, ours samples, peer string, theirs samples, result, goal string) {
	t.comparisons.add(work, ours.String(), peer+": "+theirs.String(), result, goal, runsOf(ours, theirs))
}

func runsOf(ours, theirs samples) string { return fmt.Sprintf("%d, %d", len(ours), len(theirs)) }

// faster reports how many times faster than a peer we are. A goal of 0 is none.
func (t *table) faster(work string, results map[string]samples, peer string, goal float64) {
	ratio, verdict := results[peer].seconds()/results[us].seconds(), ""
	if goal > 0 {
		verdict = judged(fmt.Sprintf("%g×", goal), ratio > goal)
	}
	t.compared(work, results[us], peer, results[peer], fmt.Sprintf("%.3g× the speed", ratio), verdict)
}

// close reports how many times as long as a peer we take, beyond an `up` with nothing to do where that was timed.
func (t *table) close(work string, results map[string]samples, peer string, goal float64) {
	ratio := results[us].median(func(s sample) float64 { return s.seconds - s.idleSeconds }) / results[peer].seconds()
	result := fmt.Sprintf("%.2f× the time", ratio)
	if idle := results[us].median(func(s sample) float64 { return s.idleSeconds }); idle > 0 {
		result += fmt.Sprintf(", beyond the %.1f s of an idle `up`", idle)
	}
	t.compared(work, results[us], peer, results[peer], result, judged(fmt.Sprintf("%g×", goal), ratio <= goal))
	t.processor(work, us, results[us])
	t.processor(work, peer, results[peer])
}

// processor reports where a contender's processor time went.
func (t *table) processor(work, by string, got samples) {
	seconds := func(of func(sample) float64) string { return fmt.Sprintf("%.1f", got.median(of)) }
	t.processors.add(work, by,
		seconds(func(s sample) float64 { return s.seconds }),
		seconds(func(s sample) float64 { return s.providersCPU }),
		seconds(func(s sample) float64 { return s.allCPU - s.providersCPU }),
		seconds(func(s sample) float64 { return s.cloudCPU }))
}

func (t *table) String() string {
	return t.comparisons.under("| Work | openstackx | Alternative | Result | Goal | Runs of each |\n|---|--:|---|---|---|---|") +
		t.measures.under("| Work | Measured | Goal |\n|---|---|---|") +
		t.processors.under("Processor seconds, from the same runs:\n\n"+
			"| Work | By | Elapsed | Our plugin | The command's other processes | The cloud |\n|---|---|--:|--:|--:|--:|")
}
