package orc

import (
	"cmp"
	"context"
	"fmt"

	"github.com/openstackx/pulumi-openstackx/provider/internal/component/problem"
	"github.com/openstackx/pulumi-openstackx/provider/internal/kube"
)

// CheckNoObjects fails if any of the collections has an object: deleting their CRDs would delete it too.
func (c *Controller) CheckNoObjects(ctx context.Context, collections []kube.Ref) error {
	objects, err := c.remaining(ctx, collections, func(error) bool { return false }, func(*liveObject) bool { return true })
	if err == nil && len(objects) > 0 {
		err = StillHas(objects)
	}
	return err
}

// Objects names the objects of the collections, and changes nothing.
func (c *Controller) Objects(ctx context.Context, collections []kube.Ref) (names []string, err error) {
	for _, collection := range collections {
		objects, err := kube.List[liveObject](ctx, c.client, collection, roleLabel+"!="+roleCheck)
		if err != nil {
			return nil, err
		}
		for _, live := range objects {
			names = append(names, live.String())
		}
	}
	return names, nil
}

// StillHas is the refusal to delete the CRDs of these objects.
func StillHas(objects []string) error {
	return fmt.Errorf("cannot delete ORC's CRDs, because the cluster still has %s; delete those objects and run this again",
		problem.Choice(objects))
}

// CheckNoCredentials fails while another OrcBootstrap relies on the controller.
func (c *Controller) CheckNoCredentials(ctx context.Context) error {
	secrets, err := kube.List[secret](ctx, c.client, secretRef("", ""), roleLabel)
	var names []string
	for _, found := range secrets {
		switch meta := found.Metadata; meta.Labels[roleLabel] {
		case roleCredentials:
			names = append(names, meta.Namespace+"/"+meta.Name)
		case roleCheck: // left by a killed run
			err = cmp.Or(err, c.deleteSecret(ctx, secretRef(meta.Namespace, meta.Name)))
		}
	}
	if err != nil || names == nil {
		return err
	}
	return fmt.Errorf("cannot uninstall ORC, because other OrcBootstraps have credentials for it in the Secrets %s; "+
		"destroy those first", problem.Choice(names))
}

// remaining names the matching objects. It first deletes the checks that a killed run left among them.
func (c *Controller) remaining(
	ctx context.Context, collections []kube.Ref, tolerated func(error) bool, matches func(*liveObject) bool,
) ([]string, error) {
	var names []string
	for _, collection := range collections {
		objects, err := kube.List[liveObject](ctx, c.client, collection, "")
		if err != nil && !tolerated(err) {
			return nil, err
		}
		for _, live := range objects {
			switch {
			case !matches(&live):
			case live.Metadata.Labels[roleLabel] != roleCheck:
				names = append(names, live.String())
			default:
				check := object{Kind: live.Kind, Name: live.Metadata.Name}
				check.Credentials.Namespace = live.Metadata.Namespace
				if err := c.delete(ctx, check); err != nil {
					return nil, err
				}
			}
		}
	}
	return names, nil
}
