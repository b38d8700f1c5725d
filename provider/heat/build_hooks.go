package heat

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"

	corev1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/core/v1"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/internals"

	"github.com/openstackx/pulumi-openstackx/provider/internal/kube"
	"github.com/openstackx/pulumi-openstackx/provider/internal/openstack/keystone"
)

type hookFunc = func(context.Context, *pulumi.ResourceHookArgs) error

func (b *builder) hook(name string, run hookFunc, inPreview bool) []*pulumi.ResourceHook {
	c := b.Context
	urn, urnErr := internals.UnsafeAwaitOutput(c.Context.Context(), c.Self.URN())
	hook, err := c.RegisterResourceHook(fmt.Sprint(urn.Value, "::", name), func(child *pulumi.ResourceHookArgs) error {
		if b.cloud.keystone == nil {
			return nil
		}
		return run(c.Context.Context(), child)
	}, &pulumi.ResourceHookOptions{OnDryRun: inPreview})
	b.Err = cmp.Or(b.Err, urnErr, err)
	return []*pulumi.ResourceHook{hook}
}

// accountHooks are for the stack domain and both users.
func (b *builder) accountHooks() pulumi.ResourceOption {
	switchOnce := sync.OnceValue(func() error { return b.switchAccounts(b.Context.Context.Context()) })
	onChange := func(_ context.Context, child *pulumi.ResourceHookArgs) error {
		for _, key := range []resource.PropertyKey{"name", "password"} {
			if inputText(child.OldInputs, key) != inputText(child.NewInputs, key) {
				return switchOnce()
			}
		}
		return nil
	}
	return pulumi.ResourceHooks(&pulumi.ResourceHookBinding{
		BeforeCreate: b.hook("account-leftovers", b.deleteLeftoverAccount, true),
		BeforeUpdate: b.hook("switch-accounts", onChange, false),
	})
}

// inputText returns "" for an input that is absent or unknown.
func inputText(inputs resource.PropertyMap, key resource.PropertyKey) string {
	value := inputs[key]
	if value.IsSecret() {
		value = value.SecretValue().Element
	}
	return text(value.V)
}

// switchAccounts sets all new names and passwords, and hands the workloads the heat.conf that has them. When another
// resource fails, the engine stops between steps but never inside one, so this cannot leave Heat locked out.
func (b *builder) switchAccounts(ctx context.Context) error {
	cluster, err := b.connection.Client()
	if err != nil {
		return err
	}
	stored, err := readEntry(ctx, cluster, secretRef(b.Namespace.V, b.configName.V), "heat.conf")
	if err != nil || stored != b.heatConf {
		return cmp.Or(err, errors.New("Heat's new configuration is not in the cluster, so a new name or password would lock it out; "+
			"update the whole component"))
	}
	change := func(collection keystone.Collection, id string, fields object) {
		if err == nil && id != "" {
			err = b.cloud.keystone.Update(ctx, collection, id, fields)
		}
	}
	change(keystone.Domains, b.deployed.domainID, object{"name": b.StackDomain.V})
	change(keystone.Users, b.deployed.adminID, object{"name": b.domainAdmin().V, "password": b.secrets.domainAdmin.V})
	change(keystone.Users, b.deployed.userID, object{"name": b.ServiceUser.V, "password": b.secrets.serviceUser.V})
	for _, w := range b.workloads() {
		if err == nil {
			err = b.mountNewConfig(ctx, cluster, w)
		}
	}
	if err != nil {
		return fmt.Errorf("changing Heat's accounts: %w; Heat may not be able to sign in until you run `pulumi up` again", err)
	}
	return nil
}

func (b *builder) mountNewConfig(ctx context.Context, cluster *kube.Client, w workload) error {
	awaited, err := internals.UnsafeAwaitOutput(ctx, b.templates[w.role].ToPodTemplateSpecOutput())
	if err != nil {
		return err
	}
	template := awaited.Value.(corev1.PodTemplateSpec)
	// With the revision label too, the workload's own update does not roll the pods again.
	patch := object{"spec": object{"template": object{"metadata": template.Metadata, "spec": object{"volumes": template.Spec.Volumes}}}}
	ref := kube.Ref{APIVersion: "apps/v1", Resource: w.resource(), Namespace: b.Namespace.V, Name: b.objectName(w.role)}
	return cluster.Patch(ctx, ref, json.RawMessage(kube.JSON(patch)))
}
