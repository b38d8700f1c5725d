package shelloperator

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"strings"

	"github.com/openstackx/pulumi-openstackx/provider/internal/kube"
)

// A CRD's owner annotation lists its holders: the resources that have it in a stack's state. There are two while it
// moves from one operator to another, and either may be the one that leaves, so only the last may delete it.
//
// A holder is COMPONENT.RANDOM. Release 0.1.0 wrote only the second part, and left it there when it let go of the CRD.

func newHolder(component string) string { return component + "." + rand.Text() }

func mayBeStale(holder string) bool { return !strings.Contains(holder, ".") }

func (l *liveCRD) holders() []string {
	return strings.Fields(l.Metadata.Annotations[kube.OwnerAnnotation])
}

// isOwn also counts what a killed run or a replaced resource of the same component has left.
func (s DefinitionState) isOwn(holder string) bool {
	return holder == s.OwnerID || strings.HasPrefix(holder, s.Component+".")
}

func (s DefinitionState) checkOwner(live *liveCRD) error {
	owner := live.Metadata.Annotations[operatorAnnotation]
	isHeld := slices.ContainsFunc(live.holders(), func(holder string) bool { return !mayBeStale(holder) })
	switch {
	case live.Metadata.DeletionTimestamp != nil:
		return fmt.Errorf("the CRD %s is being deleted; wait until it is gone, which its objects' finalizers may delay", s.Name)
	case s.Adopt, owner == s.Operator && !isHeld, slices.ContainsFunc(live.holders(), s.isOwn):
		return nil
	case owner == s.Operator:
		owner = "another component with this namespace and name"
	}
	return fmt.Errorf("the CRD %s already exists and was installed by %s; remove it from `crds` to use it as it is, "+
		"or set `adopt: true` to take it over", s.Name, cmp.Or(owner, "something else"))
}

// join returns the CRD's holders with this resource among them, unless it may not have the CRD.
func (s *DefinitionState) join(ctx context.Context, client *kube.Client) (holders []string, err error) {
	live, err := kube.Get[liveCRD](ctx, client, crdRef(s.Name))
	if live != nil {
		err = s.checkOwner(live)
		holders = slices.DeleteFunc(live.holders(), s.isOwn)
	}
	if err == nil && slices.ContainsFunc(holders, mayBeStale) {
		// Such a holder counts while its operator runs. The plan has checked that one of this name is ours.
		var running *struct{}
		if owner := live.Metadata.Annotations[operatorAnnotation]; owner != s.Operator && strings.Contains(owner, "/") {
			running, err = kube.Get[struct{}](ctx, client, deploymentRef(owner))
		}
		if running == nil && len(live.holders()) == 1 {
			holders = nil
		}
	}
	if err == nil && mayBeStale(s.OwnerID) {
		s.OwnerID = s.Component + "." + s.OwnerID
	}
	return append(holders, s.OwnerID), err
}
