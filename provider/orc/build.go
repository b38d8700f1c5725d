package orc

import (
	"github.com/pulumi/pulumi-openstack/sdk/v4/go/openstack/identity"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/openstackx/pulumi-openstackx/provider/internal/catalog"
	"github.com/openstackx/pulumi-openstackx/provider/internal/catalog/orc"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component/input"
)

// build chains the children so that a destroy deletes them in the only order that works: the catalogs' objects,
// the Secret, the application credential, the controller, and last its CRDs.
func build(c *component.Context, p *plan, outputs *OrcBootstrap) error {
	c.Summarise(p.summarise)
	var installed []pulumi.Resource
	if p.installer != nil {
		installation, err := install(c, p)
		if err != nil {
			return err
		}
		installed = append(installed, installation)
	}
	cloudName := p.CloudName.Or(defaultCloudName)
	file, err := cloudsFile(c, p, cloudName, installed)
	if err != nil {
		return err
	}

	// Only the file is secret, though a given cloudsYaml makes all of p.cloud so.
	caCert := input.Derive(p.cloud.V.CACert, p.cloud)
	caCert.Secret = false
	var credentials struct {
		pulumi.CustomResourceState
		SecretName pulumi.StringOutput `pulumi:"secretName"`
	}
	err = component.Register(c, OrcCredentials{}, c.Child("credentials"), func(a *CredentialsArgs) component.Inputs {
		inputs := component.Inputs{
			&a.Instance: p.instance, &a.Connection: p.settings, &a.Owner: orc.Owner(c), &a.Namespace: p.Namespace,
			&a.CloudName: cloudName, &a.CloudsYaml: pulumi.ToSecret(file), &a.CACert: caCert, &a.FixedName: input.NonZero(p.SecretName),
		}
		if !p.CloudsYaml.Set && p.stockCredential == "" {
			inputs[&a.Description], inputs[&a.Roles] = p.description, p.Roles
		}
		return inputs
	}, &credentials, pulumi.DependsOn(installed))
	if err != nil {
		return err
	}
	outputs.CredentialsRef = pulumi.All(p.Namespace.Output(), credentials.SecretName, cloudName.Output()).
		ApplyT(func(parts []any) catalog.OrcCredentialsRef {
			return catalog.OrcCredentialsRef{Namespace: parts[0].(string), SecretName: parts[1].(string), CloudName: parts[2].(string)}
		}).(credentialsRefOutput)
	return nil
}

// cloudsFile returns the clouds.yaml for ORC.
func cloudsFile(c *component.Context, p *plan, cloudName input.Value[string], installed []pulumi.Resource) (pulumi.Output, error) {
	cloud := input.Derive(p.cloud.V, p.cloud, cloudName)
	known := input.Derive(true, cloud).Output()
	if p.stockCredential == "" {
		if !p.CloudsYaml.Set {
			cloud.V = cloud.V.WithApplicationCredential(idPlaceholder, secretPlaceholder)
		}
		return known.ApplyT(func(bool) (string, error) { return cloud.V.File(cloudName.V) }), nil
	}

	args := &identity.ApplicationCredentialArgs{
		Region: input.StringPtr(input.NonZero(p.keystoneRegion)), Description: input.StringPtr(p.description),
	}
	if len(p.Roles) > 0 {
		args.Roles = pulumi.ToStringArray(p.Roles)
	}
	// Keystone adds the roles that these imply, which would show as a change for ever.
	credential, err := identity.NewApplicationCredential(c.Context, p.stockCredential, args,
		c.Parent(), pulumi.DependsOn(installed), pulumi.IgnoreChanges([]string{"roles"}))
	if err != nil {
		return nil, err
	}
	return pulumi.All(credential.ID(), credential.Secret, known).ApplyT(func(parts []any) (string, error) {
		return cloud.V.WithApplicationCredential(string(parts[0].(pulumi.ID)), parts[1].(string)).File(cloudName.V)
	}), nil
}
