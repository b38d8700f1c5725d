package flavors

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/openstackx/pulumi-openstackx/provider/internal/openstack"
	"github.com/openstackx/pulumi-openstackx/provider/internal/openstack/nova"
)

// stepTimeout ends the requests of a step that must not be cancelled half-way.
const stepTimeout = 5 * time.Minute

// uncancelled keeps a replacement going when another resource's failure, or Ctrl-C, ends the run.
func uncancelled(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(ctx), stepTimeout)
}

// A wholeFlavor is all that Nova keeps of a flavor.
type wholeFlavor struct {
	nova.Flavor
	projects []string
	// carriedDescription is set after the creation, since the stock resource creates only what is declared.
	carriedDescription string
}

// create makes the flavor unless it exists, and completes it.
func (f wholeFlavor) create(ctx context.Context, client *nova.Client) error {
	if err := client.CreateFlavor(ctx, f.Flavor); err != nil && !f.exists(ctx, client) {
		return err
	}
	return f.complete(ctx, client)
}

func (f wholeFlavor) exists(ctx context.Context, client *nova.Client) bool {
	live, _ := client.Flavor(ctx, f.ID)
	return live != nil && live.Name == f.Name && shapeOf(*live) == shapeOf(f.Flavor)
}

// complete gives the flavor what Nova takes only after its creation.
func (f wholeFlavor) complete(ctx context.Context, client *nova.Client) error {
	if err := client.SetExtraSpecs(ctx, f.ID, f.ExtraSpecs); err != nil {
		return err
	}
	var errs []error
	if f.carriedDescription != "" {
		errs = append(errs, client.SetFlavorDescription(ctx, f.ID, f.carriedDescription))
	}
	for _, project := range f.projects {
		errs = append(errs, client.GrantFlavor(ctx, f.ID, project))
	}
	return errors.Join(errs...)
}

// A swap replaces a flavor. Names are unique, so the old one must go first. The engine may stop between two steps
// but never inside one, so all of a swap belongs in one step.
type swap struct {
	client *nova.Client
	oldID  string
	next   wholeFlavor
	// old is what removeOld has deleted.
	old *wholeFlavor
}

// run is the whole swap, where no stock resource creates the new flavor.
func (s *swap) run(ctx context.Context) error {
	if err := s.removeOld(ctx); err != nil {
		return err
	}
	if err := s.next.create(ctx, s.client); err != nil {
		return s.salvage(ctx, fmt.Errorf("creating the new flavor: %w", err))
	}
	return nil
}

func (s *swap) removeOld(ctx context.Context) error {
	live, err := s.client.Flavor(ctx, s.oldID)
	if live == nil {
		return err
	}
	old := wholeFlavor{Flavor: *live}
	if !old.IsPublic {
		if old.projects, err = s.client.FlavorProjects(ctx, old.ID); err != nil {
			return openstack.Wrapf(err, "listing the projects of the old flavor")
		}
	}
	// Nova looks for duplicates last, so a conflict shows that nothing but the old flavor is in the way.
	if err := s.client.CreateFlavor(ctx, s.next.Flavor); !openstack.IsConflict(err) {
		return openstack.Wrapf(err, "keeping the old flavor, because Nova does not accept the new one")
	}
	s.old = &old
	if err := s.client.DeleteFlavor(ctx, old.ID); err != nil {
		return s.salvage(ctx, fmt.Errorf("deleting the flavor to replace it: %w", err))
	}
	return nil
}

// salvage leaves a whole flavor under the name after a failure: the new one if only Nova's reply was lost, and
// otherwise the old one. It returns the failure with what came of that.
func (s *swap) salvage(ctx context.Context, failure error) error {
	if s.next.exists(ctx, s.client) {
		return errors.Join(failure, s.next.complete(ctx, s.client))
	}
	if s.old == nil {
		return failure
	}
	if err := s.old.create(ctx, s.client); err != nil {
		return fmt.Errorf("%w\nThe flavor %q is missing or incomplete until the next `pulumi up`, because restoring it failed too: %w",
			failure, s.old.Name, err)
	}
	return fmt.Errorf("%w\nThe old flavor %q is in place, with its ID, extra specs and projects", failure, s.old.Name)
}
