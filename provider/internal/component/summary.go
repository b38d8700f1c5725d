package component

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
)

// A Summary says in a preview what the update will do, in lines of the form
//
//	[delete] NAME: Deletes the flavor m1.tiny.
//
// A component takes steps and puts them into its users' words. Those that it leaves are listed by type and name.
type Summary struct {
	steps     []Step
	sentences []sentence
	// plain has the nouns of [Summary.SayEach].
	plain map[Op][]string
}

type sentence struct {
	op   Op
	text string
}

// Summarise has describe called at the end of a preview in which a child changes, once the engine has planned them all.
func (c *Context) Summarise(describe func(*Summary)) {
	if c.watcher != nil {
		c.watcher.describers = append(c.watcher.describers, describe)
	}
}

// Take returns the steps with one of the ops and, if any are given, one of the types. The caller answers for them.
func (s *Summary) Take(ops Op, types ...string) []Step {
	return s.TakeFunc(func(step Step) bool {
		return step.Op&ops != 0 && (len(types) == 0 || slices.Contains(types, step.Type))
	})
}

// TakeFunc is [Summary.Take] for the steps that match.
func (s *Summary) TakeFunc(matches func(Step) bool) (taken []Step) {
	s.steps = slices.DeleteFunc(s.steps, func(step Step) bool {
		match := matches(step)
		if match {
			taken = append(taken, step)
		}
		return match
	})
	return taken
}

// Sayf adds a sentence that starts with its verb, such as "Deletes ...", and has no full stop at its end.
func (s *Summary) Sayf(op Op, format string, args ...any) {
	s.sentences = append(s.sentences, sentence{op, fmt.Sprintf(format, args...)})
}

// SayOf adds a sentence about the named things, if there are any. The format's one %s becomes "the flavor a",
// or "3 flavors (a, b and c)". The noun's plural must end in a plain s.
func (s *Summary) SayOf(op Op, format, noun string, names []string) {
	if len(names) == 1 {
		s.Sayf(op, format, "the "+noun+" "+names[0])
	} else if len(names) > 1 {
		s.Sayf(op, format, fmt.Sprintf("%d %ss (%s)", len(names), noun, op.List(names)))
	}
}

// List gives "a, b and c", and cuts a long list short.
func List(names []string) string { return listOf(10, names) }

// List is [List] for a sentence of this op. A reviewer needs the name of everything that goes or stops serving.
func (o Op) List(names []string) string {
	if o <= Interrupt {
		return listOf(100, names)
	}
	return List(names)
}

func listOf(most int, names []string) string {
	if len(names) > most {
		names = append(names[:most-1:most-1], fmt.Sprintf("%d more", len(names)-most+1))
	}
	if last := len(names) - 1; last > 0 {
		return strings.Join(names[:last], ", ") + " and " + names[last]
	}
	return strings.Join(names, "")
}

var verbs = map[Op]string{Delete: "Deletes", Replace: "Replaces", Update: "Updates", Import: "Takes over", Create: "Creates"}

// SayEach adds a sentence for each op among the steps. It calls a child what nouns has for its type or, failing that,
// "the TYPE NAME". In a noun, %s stands for the child's name.
func (s *Summary) SayEach(steps []Step, nouns map[string]string) {
	for _, step := range steps {
		noun := strings.Replace(cmp.Or(nouns[step.Type], "the "+step.Type+" %s"), "%s", step.Name, 1)
		if changed := step.Changed(); step.Op == Update && len(changed) > 0 {
			noun += " (" + List(changed) + ")"
		}
		if s.plain == nil {
			s.plain = map[Op][]string{}
		}
		if !slices.Contains(s.plain[step.Op], noun) {
			s.plain[step.Op] = append(s.plain[step.Op], noun)
		}
	}
}

// Names returns the names of the steps' children.
func Names(steps []Step) (names []string) {
	for _, step := range steps {
		names = append(names, step.Name)
	}
	return names
}

// end gives the steps that are left their sentences, and puts the gravest first.
func (s *Summary) end(unknownInputs, retained bool) []sentence {
	s.Take(AnyOp, "Memory")
	s.SayEach(s.Take(AnyOp), nil)
	for op, nouns := range s.plain {
		s.Sayf(op, "%s %s", verbs[op], op.List(nouns))
	}
	if len(s.sentences) == 0 {
		s.Sayf(Update, "Changes only what the stack records")
	}
	byGravity := func(a, b sentence) int { return cmp.Compare(a.op, b.op) }
	gravest := slices.MinFunc(s.sentences, byGravity).op
	if retained && gravest == Delete {
		s.Sayf(Delete, "What was last deployed with retainOnDelete only leaves the stack")
	}
	if unknownInputs && gravest <= Interrupt {
		s.Sayf(Interrupt, "Some inputs are not known yet, so the update may do less than this")
	}
	slices.SortStableFunc(s.sentences, byGravity)
	return s.sentences
}

func (c *Context) reportSummary() error {
	if !c.DryRun() {
		return nil
	}
	steps, err := c.steps()
	if len(steps) == 0 {
		return err
	}
	summary := &Summary{steps: steps}
	for _, describe := range c.watcher.describers {
		describe(summary)
	}
	var lines []string
	for _, said := range summary.end(c.watcher.unknownInputs, c.Retained()) {
		line := c.Problems.Secrets.Conceal(fmt.Sprintf("[%s] %s: %s.", said.op, c.Name, said.text))
		// A script reads these by the line, and a name may hold anything.
		lines = append(lines, lineEnds.Replace(line))
	}
	return c.Log.Info(strings.Join(lines, "\n"), &pulumi.LogArgs{Resource: c.Self})
}

var lineEnds = strings.NewReplacer("\n", " ", "\r", " ")
