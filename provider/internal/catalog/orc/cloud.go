package orc

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/google/uuid"
	p "github.com/pulumi/pulumi-go-provider"

	"github.com/openstackx/pulumi-openstackx/provider/internal/catalog"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component/problem"
	"github.com/openstackx/pulumi-openstackx/provider/internal/openstack"
	"github.com/openstackx/pulumi-openstackx/provider/internal/openstack/glance"
	"github.com/openstackx/pulumi-openstackx/provider/internal/openstack/nova"
)

// ORC neither watches the cloud nor has fields for extra specs and most properties. The stack makes up for that with its own credentials, if it has any.
// Those may be for another cloud or project than ORC's, where a 404 does not mean that something was deleted.

// A Sighting says where the stack's credentials last saw an entry. It is empty until they have looked.
type Sighting struct {
	// Scope is a [nova.Scope], or nowhere.
	Scope   string `pulumi:"seenIn,optional"`
	Project string `pulumi:"seenBy,optional"`
}

// nowhere is the scope of an entry that ORC has and the stack's credentials did not see.
const nowhere = "nowhere"

func (s Sighting) happened() bool { return s.Scope != "" && s.Scope != nowhere }

// A view is what the stack's credentials see of an entry.
type view struct {
	session *openstack.Session
	visible bool
	flavor  *nova.Flavor
	image   glance.Image
}

func (v view) sighting() Sighting {
	if !v.visible {
		return Sighting{Scope: nowhere}
	}
	return Sighting{nova.Scope(v.session), v.session.Token.Project.ID}
}

func (o object) lookInCloud(ctx context.Context, id string) (v view, err error) {
	v.session, err = openstack.Connect(ctx, "")
	if err != nil {
		return v, err
	}
	if o.Kind == catalog.Image {
		client, err := glance.New(v.session)
		if err == nil {
			v.image, v.visible, err = client.Get(ctx, id)
		}
		return v, err
	}
	// Another cloud may have a flavor with the same name and fixed ID.
	if fixed := o.Resource["id"] != nil || uuid.Validate(id) != nil; fixed && o.Seen.happened() && o.Seen.Scope != nova.Scope(v.session) {
		return v, nil
	}
	client, err := nova.For(v.session)
	if err == nil {
		v.flavor, err = client.Flavor(ctx, id)
	}
	v.visible = v.flavor != nil && v.flavor.Name == o.cloudName()
	return v, err
}

// wouldSee tells whether a session sees the entry as long as it exists. Without a sighting it is presumed to be for
// ORC's cloud: an update asks ORC before it acts on that.
func (o object) wouldSee(session *openstack.Session) bool {
	public := o.Resource["isPublic"] == true || o.Resource["visibility"] == "public" || o.Resource["visibility"] == "community"
	own := o.Kind == catalog.Image && (o.Seen.Project == "" || o.Seen.Project == session.Token.Project.ID)
	return (o.Seen.Scope == "" || o.Seen.Scope == nova.Scope(session)) && (public || own || session.HasRole("admin"))
}

var errNoCredentials = errors.New("the stack has no OpenStack credentials")

func hasCredentials(ctx context.Context) bool {
	_, err := openstack.SettingsOf(ctx).Resolve()
	return err == nil
}

// extras are a flavor's extra specs or an image's properties.
func (v view) extras() map[string]string {
	if v.flavor != nil {
		return v.flavor.ExtraSpecs
	}
	return v.image.Properties
}

// setExtras removes those of earlier that are no longer wanted. A flavor's follow from its name, and never change.
func (v view) setExtras(ctx context.Context, earlier, wanted map[string]string) error {
	if v.flavor != nil {
		client, err := nova.For(v.session)
		if err != nil {
			return err
		}
		return client.SetExtraSpecs(ctx, v.flavor.ID, wanted)
	}
	next := v.image.Clone()
	maps.DeleteFunc(next.Properties, func(key, _ string) bool { _, ours := earlier[key]; return ours })
	maps.Copy(next.Properties, wanted)
	client, err := glance.New(v.session)
	if err == nil {
		_, err = client.Update(ctx, v.image, next)
	}
	return err
}

// look limits the wait where the cloud has never answered, since only the cluster may be able to reach it.
func (s objectState) look(ctx context.Context) (view, error) {
	if !hasCredentials(ctx) {
		return view{}, errNoCredentials
	}
	if !s.happened() && !s.needsExtras() {
		limited, cancel := context.WithTimeout(ctx, 30*time.Second)
		defer cancel()
		ctx = limited
	}
	return s.object().lookInCloud(ctx, s.OpenstackID)
}

// needsExtras is false for an image, whose extras only describe it.
func (s objectState) needsExtras() bool { return s.Kind == catalog.Flavor && len(s.Extras) > 0 }

func (s objectState) warnOfExtras(ctx context.Context, cause error) {
	p.GetLogger(ctx).Warningf("the %s will lack these properties, and so fail SCS-0102: %s. ORC has no field for them, "+
		"and they cannot be set through Glance: %v", s.object(), problem.Choice(slices.Collect(maps.Keys(s.Extras))), cause)
}

// complete follows ORC's work: it sets the extras, and records the sighting.
func (s *objectState) complete(ctx context.Context, earlier map[string]string) error {
	sawBefore := s.happened()
	v, err := s.look(ctx)
	if err == nil && (v.visible || !sawBefore) {
		s.Sighting = v.sighting()
	}
	if len(s.Extras)+len(earlier) == 0 {
		return nil
	}
	if err == nil && !v.visible {
		err = errNotVisible
	}
	switch {
	case err == nil:
		err = v.setExtras(ctx, earlier, s.Extras)
	case !s.needsExtras() && !sawBefore:
		s.warnOfExtras(ctx, err)
		return nil
	}
	return openstack.Wrapf(err, "giving the %s what ORC has no field for", s.object())
}

// refresh sees a flavor or image that was deleted in the cloud, and extras that were changed there.
func (s *objectState) refresh(ctx context.Context) error {
	o := s.object()
	if s.OpenstackID == "" || !hasCredentials(ctx) {
		return nil
	}
	v, err := s.look(ctx)
	switch {
	case err != nil && o.Seen.happened():
		return fmt.Errorf("cannot check that the %s still exists: %w", o, err)
	case err != nil || !v.visible && !o.wouldSee(v.session):
		p.GetLogger(ctx).Warningf("the %s was not checked for drift: %v", o, cmp.Or(err, errNotVisible))
	case !v.visible:
		s.Missing = true
	default:
		s.Missing, s.Sighting, s.Extras = false, v.sighting(), maps.Clone(s.Extras)
		for key := range s.Extras {
			s.Extras[key] = v.extras()[key]
		}
	}
	return nil
}
