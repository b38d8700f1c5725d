package kube

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/internals"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/openstackx/pulumi-openstackx/provider/internal/component"
)

// This file decides what happens when a child is about to be created and its object exists already. Since version 4.29
// pulumi-kubernetes fails on that. Earlier versions take the object over, whoever owns it, and later edits conflict.
//
//   - Someone else's object is refused.
//   - The component's own, which a killed run or a refresh in the wrong cluster has left out of the state, is deleted
//     and created again. An import would bring the server's defaults into the inputs, and some of those force a replacement.
//   - One that holds other objects is imported instead, and never replaced.

const leftoverTimeout = 10 * time.Minute

// ownerAnnotations each have a value that no other component gives its objects.
var ownerAnnotations = []string{OwnerAnnotation, "pulumi.com/patchFieldManager"}

func holdsObjects(kind string) bool { return kind == "CustomResourceDefinition" || kind == "Namespace" }

// A Survey finds the objects that have the names of a component's children. Several goroutines may use it.
type Survey struct {
	c        *component.Context
	settings Settings
	client   func() (*Client, error)
	saved    func() (map[component.ChildKey]savedChild, error)
	// unreachable keeps a preview from waiting for the cluster once for each child.
	unreachable atomic.Bool
}

// NewSurvey sends no request yet.
func NewSurvey(c *component.Context, settings Settings) *Survey {
	return &Survey{
		c: c, settings: settings, client: sync.OnceValues(settings.Client),
		saved: sync.OnceValues(func() (map[component.ChildKey]savedChild, error) { return component.SavedChildren[savedChild](c) }),
	}
}

// A standing is how an object relates to the component.
type standing int

const (
	absent standing = iota
	inState
	leftOver
	foreign
)

// find counts an object as absent if the user may not read it, or if a preview cannot reach the cluster.
func (s *Survey) find(ref Ref, annotations map[string]string) (standing, error) {
	if s.settings.Kubeconfig.Unknown || s.unreachable.Load() {
		return absent, nil
	}
	ctx, cancel := LookContext(s.c)
	defer cancel()
	var live *metav1.PartialObjectMetadata
	client, err := s.client()
	if err == nil {
		live, err = Get[metav1.PartialObjectMetadata](ctx, client, ref)
	}
	switch {
	case apierrors.IsForbidden(err):
		return absent, nil
	case err != nil && s.c.DryRun():
		s.unreachable.Store(true)
		return absent, nil
	case live == nil:
		return absent, err
	}
	saved, err := s.saved()
	for _, child := range saved {
		if child.metadata("uid") == string(live.UID) {
			return inState, nil
		}
	}
	if slices.ContainsFunc(ownerAnnotations, func(key string) bool {
		return annotations[key] != "" && annotations[key] == live.Annotations[key]
	}) {
		return leftOver, err
	}
	return foreign, err
}

func notOwned(ref Ref) error {
	return fmt.Errorf("%s %w. If the component was renamed, give it an alias with its earlier URN", ref, ErrNotOwned)
}

// CheckFree fails if the object is someone else's. ownerID is the component's [OwnerAnnotation], if it has one yet.
func (s *Survey) CheckFree(ref Ref, ownerID string) error {
	found, err := s.find(ref, map[string]string{OwnerAnnotation: ownerID})
	if err == nil && found == foreign {
		err = notOwned(ref)
	}
	return err
}

// A wanted object is what a child's inputs say of it.
type wanted struct {
	ref         Ref
	kind        string
	annotations map[string]string
}

// wantedBy returns false if a preview does not know the object's name or namespace.
func wantedBy(manifest map[string]any) (wanted, bool) {
	object := unstructured.Unstructured{Object: manifest}
	plural, _ := meta.UnsafeGuessKindToResource(object.GroupVersionKind())
	ref := Ref{APIVersion: object.GetAPIVersion(), Resource: plural.Resource, Namespace: object.GetNamespace(), Name: object.GetName()}
	_, namespaced, _ := unstructured.NestedString(manifest, "metadata", "namespace")
	return wanted{ref, object.GetKind(), object.GetAnnotations()}, ref.Name != "" && namespaced == (ref.Namespace != "")
}

// reveal unwraps a secret, and turns an unknown value into "".
func reveal(value resource.PropertyValue) (any, bool) {
	switch {
	case value.IsSecret():
		return value.SecretValue().Element.MapRepl(nil, reveal), true
	case value.IsComputed(), value.IsOutput():
		return "", true
	}
	return nil, false
}

// makeRoom runs inside the step that creates a child, so never for one that --target leaves out.
func (s *Survey) makeRoom(args *pulumi.ResourceHookArgs) error {
	object, known := wantedBy(args.NewInputs.MapRepl(nil, reveal))
	if !known {
		return nil
	}
	found, err := s.find(object.ref, object.annotations)
	switch {
	case err != nil || found == absent:
		return err
	case found == foreign:
		return notOwned(object.ref)
	case holdsObjects(object.kind):
		return fmt.Errorf("%s would be replaced, and all objects in it deleted. If only the cluster's address has changed, "+
			"deploy a clusterIdentifier on the Kubernetes provider with the old address first", object.ref)
	case s.c.DryRun() && found == inState: // it is being replaced
		return nil
	}
	s.c.Warnf("%s is left from an earlier run but missing from the state, so it is deleted and created again", object.ref)
	if s.c.DryRun() {
		return nil
	}
	ctx, cancel := context.WithTimeout(s.c.Context.Context(), leftoverTimeout)
	defer cancel()
	client, _ := s.client() // find has used it
	if err := client.deleteWithPods(ctx, object.ref); err != nil {
		return err
	}
	return Poll(ctx, time.Second/2, func(string) {}, func() (string, error) {
		live, err := Get[struct{}](ctx, client, object.ref)
		if live == nil {
			return "", err
		}
		return object.ref.String() + " to be deleted", nil
	})
}

// beforeCreate returns the option that every child of pulumi-kubernetes gets. The hook is named after the first,
// since a component may have several builders.
func (b *Builder) beforeCreate(child string) pulumi.ResourceOption {
	if b.survey == nil && b.Err == nil {
		c := b.Context
		settings, settingsErr := readSettings(c)
		b.survey = NewSurvey(c, settings)
		urn, err := internals.UnsafeAwaitOutput(c.Context.Context(), c.Self.URN())
		hook, hookErr := c.RegisterResourceHook(fmt.Sprint(urn.Value, "::existing-", child), b.survey.makeRoom,
			&pulumi.ResourceHookOptions{OnDryRun: true})
		b.hooks = &pulumi.ResourceHookBinding{BeforeCreate: []*pulumi.ResourceHook{hook}}
		b.Err = errors.Join(settingsErr, err, hookErr)
	}
	return pulumi.ResourceHooks(b.hooks)
}

// whenItExists returns the option for a manifest's object, which is imported or else deleted before it is replaced.
func (s *Survey) whenItExists(child component.ChildKey, manifest map[string]any) (pulumi.ResourceOption, error) {
	object, _ := wantedBy(manifest)
	if !holdsObjects(object.kind) {
		return FixedName, nil
	}
	saved, err := s.saved()
	if _, managed := saved[child]; managed || err != nil {
		return pulumi.Composite(), err
	}
	found, err := s.find(object.ref, object.annotations)
	if found != leftOver {
		return pulumi.Composite(), err
	}
	return pulumi.Import(pulumi.ID(object.ref.Name)), err
}
