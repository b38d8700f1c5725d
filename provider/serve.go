package provider

import (
	"cmp"
	"context"

	p "github.com/pulumi/pulumi-go-provider"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/common/tokens"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/provider"
	rpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
)

// Serve answers the engine until it hangs up.
func Serve(ctx context.Context) error {
	plugin, err := New()
	if err != nil {
		return err
	}
	return provider.MainContext(ctx, Name, func(host *provider.HostClient) (rpc.ResourceProviderServer, error) {
		server, err := p.RawServer(Name, Version, plugin)(host)
		return aliasKeeper{server}, err
	})
}

// An aliasKeeper spells a component's aliases as URNs. pulumi-go-provider drops any other form, so a rename
// with `aliases: [{name: old}]` would recreate every child.
type aliasKeeper struct{ rpc.ResourceProviderServer }

func (k aliasKeeper) Construct(ctx context.Context, request *rpc.ConstructRequest) (*rpc.ConstructResponse, error) {
	for _, alias := range request.GetAliases() {
		spec := alias.GetSpec()
		if spec == nil {
			continue
		}
		var parentType tokens.Type
		parent := resource.URN(cmp.Or(spec.GetParentUrn(), request.GetParent()))
		if !spec.GetNoParent() && parent.IsValid() && parent.QualifiedType() != resource.RootStackType {
			parentType = parent.QualifiedType()
		}
		alias.Alias = &rpc.Alias_Urn{Urn: string(resource.NewURN(
			tokens.QName(cmp.Or(spec.GetStack(), request.GetStack())),
			tokens.PackageName(cmp.Or(spec.GetProject(), request.GetProject())),
			parentType,
			tokens.Type(cmp.Or(spec.GetType(), request.GetType())),
			cmp.Or(spec.GetName(), request.GetName()),
		))}
	}
	return k.ResourceProviderServer.Construct(ctx, request)
}
