package membership

import (
	"context"
	"errors"
	"fmt"

	"github.com/openstackx/pulumi-openstackx/provider/internal/kube"
	"github.com/openstackx/pulumi-openstackx/provider/kubeadm/guest"
)

// SetAPIServerArgs stores the flags where `kubeadm join` and `kubeadm upgrade` read them.
// Unless the stored flags are managed, somebody has set them by hand, and none is dropped.
func (c *Cluster) SetAPIServerArgs(ctx context.Context, flags map[string]string, managed bool) error {
	const entry = "ClusterConfiguration"
	ref := kube.Ref{APIVersion: "v1", Resource: "configmaps", Namespace: "kube-system", Name: "kubeadm-config"}
	err := c.until(ctx, func() error {
		stored, err := kube.Get[struct{ Data map[string]string }](ctx, c.api, ref)
		if err != nil {
			return err
		}
		if stored == nil {
			return errors.New("it does not exist")
		}
		changed, err := guest.WithAPIServerArgs(stored.Data[entry], flags, managed)
		if err != nil {
			return permanent{err}
		}
		return c.api.Patch(ctx, ref, map[string]any{"data": map[string]string{entry: changed}})
	})
	if err != nil {
		return fmt.Errorf("storing apiServerArgs in the ConfigMap %s/%s: %w", ref.Namespace, ref.Name, err)
	}
	return nil
}
