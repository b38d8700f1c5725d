package main

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"testing"
)

const (
	us          = "openstackx"
	handWritten = "Hand-written"
)

// A contender does the work once, from a clean start, and checks the outcome.
type contender struct {
	name string
	run  func(testing.TB) sample
	slow bool
}

// once is for an alternative that takes long and whose time hardly varies, or is far from deciding a goal.
func once(c contender) contender {
	c.slow = true
	return c
}

// samples are all runs of one contender; none if it was skipped.
type samples []sample

// compare lets the contenders take turns, so that a busy minute does not fall on one alone.
func compare(t testing.TB, usualRuns int, contenders ...contender) map[string]samples {
	results := map[string]samples{}
	for run := range cmp.Or(*runs, usualRuns) {
		for _, c := range contenders {
			skipped := *skip != "" && !strings.HasPrefix(c.name, us) && regexp.MustCompile(*skip).MatchString(c.name)
			if skipped || c.slow && run > 0 && *runs == 0 {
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
