package component

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/property"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/internals"
)

// An Op is what an update does, the gravest first. Ops combine with | to select steps.
type Op uint

const (
	Delete Op = 1 << iota
	// Replace is also the creation of a child that a refresh has found gone: the engine does not tell the two apart.
	Replace
	// Interrupt is for sentences alone: something stays, and stops serving for a while.
	Interrupt
	Update
	// Import takes over what exists already.
	Import
	Create

	AnyOp = Create<<1 - 1
)

func (o Op) String() string {
	return map[Op]string{Delete: "delete", Replace: "replace", Interrupt: "interrupt", Update: "update", Import: "import", Create: "create"}[o]
}

// A Step is what the engine plans for one child.
type Step struct {
	Op Op
	// Type is the end of the child's type token, such as Flavor. Name is what follows the component's name in the child's.
	Type, Name string
	// Only an update has Old and OldOutputs, which are as a refresh has left them. A deletion has none of the four.
	Old, New, OldOutputs, NewOutputs property.Map
}

// Changed lists the inputs that an update changes, or may change because they are not known yet.
func (s Step) Changed() (inputs []string) {
	both := s.Old.AsMap()
	maps.Copy(both, s.New.AsMap())
	for _, name := range slices.Sorted(maps.Keys(both)) {
		if !strings.HasPrefix(name, "__") && s.Changes(name) {
			inputs = append(inputs, name)
		}
	}
	return inputs
}

// ChangesAny tells whether the step changes one of the inputs.
func (s Step) ChangesAny(inputs ...string) bool {
	return slices.ContainsFunc(inputs, func(name string) bool { return s.Changes(name) })
}

// Changes tells whether the step changes an input, or the part of one that the further keys lead to.
func (s Step) Changes(path ...string) bool { return !At(s.Old, path...).Equals(At(s.New, path...)) }

// Text returns the string that the keys lead to, or "". It may be secret.
func Text(values property.Map, path ...string) string {
	if value := At(values, path...); value.IsString() {
		return value.AsString()
	}
	return ""
}

// At returns the value that the keys lead to, which is null if there is none. What is inside a secret or an unknown
// value is so too.
func At(values property.Map, path ...string) property.Value {
	value := property.New(values)
	for _, key := range path {
		switch {
		case value.IsMap():
			part := value.AsMap().Get(key)
			value = part.WithSecret(part.Secret() || value.Secret())
		case !value.IsComputed():
			return property.Value{}
		}
	}
	return value
}

// A watcher learns the children's steps from the engine, so that no component has to predict them. Only a preview
// listens, but an update gives the same hooks: for each child whose hooks differ from the saved ones, the engine
// serializes the whole state, also in a preview.
type watcher struct {
	option        pulumi.ResourceOption
	unknownInputs bool
	describers    []func(*Summary)
	// owned has the names given to [Context.OwnsSaved], by type.
	owned map[string][]string

	mutex sync.Mutex
	steps map[ChildKey]Step
}

// OwnsSaved is for a type of children whose names do not start with the component's. It tells a summary which of the
// stack's saved resources of that type are the component's.
func (c *Context) OwnsSaved(token string, names []string) {
	if c.watcher != nil {
		c.watcher.owned[token] = names
	}
}

func (c *Context) watchSteps(inputs property.Map) error {
	w := &watcher{unknownInputs: property.New(inputs).HasComputed(), owned: map[string][]string{}, steps: map[ChildKey]Step{}}
	hook := func(op Op) ([]*pulumi.ResourceHook, error) {
		hook, err := c.RegisterResourceHook(string(c.request.Urn)+":"+op.String(), func(args *pulumi.ResourceHookArgs) error {
			if !c.DryRun() {
				return nil
			}
			w.mutex.Lock()
			defer w.mutex.Unlock()
			w.steps[ChildKey{string(args.Type), args.Name}] = Step{
				Op:  op,
				Old: resource.FromResourcePropertyMap(args.OldInputs), OldOutputs: resource.FromResourcePropertyMap(args.OldOutputs),
				New: resource.FromResourcePropertyMap(args.NewInputs), NewOutputs: resource.FromResourcePropertyMap(args.NewOutputs),
			}
			return nil
		}, &pulumi.ResourceHookOptions{OnDryRun: true, IgnoreErrors: !c.DryRun()})
		return []*pulumi.ResourceHook{hook}, err
	}
	created, createErr := hook(Create)
	updated, updateErr := hook(Update)
	w.option = pulumi.ResourceHooks(&pulumi.ResourceHookBinding{AfterCreate: created, AfterUpdate: updated})
	c.watcher = w
	return errors.Join(createErr, updateErr)
}

// steps waits until the engine has planned every child. It returns none if one has failed, since the preview then fails.
func (c *Context) steps() ([]Step, error) {
	exists := map[ChildKey]bool{}
	for _, child := range c.children {
		id, err := internals.UnsafeAwaitOutput(c.Context.Context(), child.resource.ID())
		if err != nil {
			return nil, nil
		}
		exists[child.ChildKey] = id.Known
	}
	saved, err := SavedChildren[struct{}](c)
	if err != nil {
		return nil, err
	}
	return c.watcher.complete(c.Name, saved, exists), nil
}

// complete adds what the hooks cannot tell. exists has every registered child, and whether it has an ID.
func (w *watcher) complete(component string, saved map[ChildKey]struct{}, exists map[ChildKey]bool) (steps []Step) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	for token, names := range w.owned {
		maps.DeleteFunc(saved, func(key ChildKey, _ struct{}) bool { return key.Type == token })
		for _, name := range names {
			saved[ChildKey{token, name}] = struct{}{}
		}
	}
	add := func(key ChildKey, step Step, op Op) {
		step.Op, step.Type, step.Name = op, key.Type[strings.LastIndex(key.Type, ":")+1:], key.Name
		if _, freelyNamed := w.owned[key.Type]; !freelyNamed {
			step.Name = strings.TrimPrefix(key.Name, component+"-")
		}
		if !strings.HasPrefix(key.Type, "pulumi:providers:") && key.Type != "openstackx:index:Unmet" {
			steps = append(steps, step)
		}
	}
	for key, hasID := range exists {
		_, wasSaved := saved[key]
		switch step := w.steps[key]; {
		case step.Op == Create && wasSaved:
			add(key, step, Replace)
		case step.Op != Create && !wasSaved && hasID:
			add(key, step, Import)
		case step.Op != 0:
			add(key, step, step.Op)
		}
	}
	for key := range saved {
		if _, registered := exists[key]; !registered {
			add(key, Step{}, Delete)
		}
	}
	slices.SortFunc(steps, func(a, b Step) int { return cmp.Or(cmp.Compare(a.Type, b.Type), cmp.Compare(a.Name, b.Name)) })
	return steps
}
