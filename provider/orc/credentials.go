package orc

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"path"

	p "github.com/pulumi/pulumi-go-provider"
	"github.com/pulumi/pulumi-go-provider/infer"

	"github.com/openstackx/pulumi-openstackx/provider/internal/catalog"
	"github.com/openstackx/pulumi-openstackx/provider/internal/catalog/orc"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component"
	"github.com/openstackx/pulumi-openstackx/provider/internal/kube"
)

// OrcCredentials is ORC's Secret. The stock provider replaces a Secret whose data changes, which either hangs on
// ORC's finalizer or leaves other people's objects with the old name; nor can it tell whether ORC can authenticate.
// It also keeps the application credential in the Secret: only the user who created a stock one can refresh it.
type OrcCredentials struct{}

var (
	_ infer.CustomDiff[CredentialsArgs, credentialsState]           = OrcCredentials{}
	_ infer.CustomUpdate[CredentialsArgs, credentialsState]         = OrcCredentials{}
	_ infer.CustomRead[CredentialsArgs, credentialsState]           = OrcCredentials{}
	_ infer.CustomDelete[credentialsState]                          = OrcCredentials{}
	_ infer.ExplicitDependencies[CredentialsArgs, credentialsState] = OrcCredentials{}
)

// CredentialsArgs are the inputs of an OrcCredentials.
type CredentialsArgs struct {
	kube.Connection
	// Owner goes into a new Secret's name. A later change has no effect.
	Owner     string `pulumi:"owner"`
	Namespace string `pulumi:"namespace"`
	// FixedName is the Secret's name, if the program gives one.
	FixedName  string `pulumi:"fixedName,optional"`
	CloudName  string `pulumi:"cloudName"`
	CloudsYaml string `pulumi:"cloudsYaml" provider:"secret"`
	CACert     string `pulumi:"caCert,optional"`
	// Instance is random, and in the stack's state before the Secret exists.
	Instance string `pulumi:"instance,optional"`
	// Description asks for an application credential with Roles, to fill the placeholders in CloudsYaml.
	// Another description rotates it.
	Description string   `pulumi:"description,optional"`
	Roles       []string `pulumi:"roles,optional"`
}

type credentialsState struct {
	CredentialsArgs
	Credential
	SecretName string `pulumi:"secretName"`
	ClusterID  string `pulumi:"clusterId"`
	// Holder is random. It keeps a replaced resource from deleting the Secret of a successor with the same name.
	Holder string `pulumi:"holder,optional"`
}

// revoked is the description of an application credential that Keystone no longer accepts.
const revoked = "Revoked"

func (s credentialsState) ref() catalog.OrcCredentialsRef {
	return catalog.OrcCredentialsRef{Namespace: s.Namespace, SecretName: s.SecretName, CloudName: s.CloudName}
}

// credentialPrefix starts the names of the application credentials of one of the instance's Secrets.
func (s credentialsState) credentialPrefix(ref catalog.OrcCredentialsRef) string {
	return orc.UniqueName(ref, s.Instance) + "-"
}

// checkOwn fails for someone else's Secret under the name that the program gives.
func (s credentialsState) checkOwn(secret *orc.Credentials) error {
	if secret == nil || s.FixedName == "" || s.Instance != "" && secret.Instance == s.Instance {
		return nil
	}
	return fmt.Errorf("the namespace %s already has a Secret named %s, which this component did not create; "+
		"choose another secretName, or delete that Secret. If the component was renamed, give it an alias", s.Namespace, s.FixedName)
}

// put brings the Secret and the application credential from the state before to s. Whether or not that works, it
// revokes every application credential of the Secret that is not in it.
func (s *credentialsState) put(ctx context.Context, controller *orc.Controller, before credentialsState) (err error) {
	existing, err := controller.GetCredentials(ctx, s.ref())
	if err := cmp.Or(err, s.checkOwn(existing)); err != nil {
		return err
	}
	var keystone *issuer
	if s.Description != "" || before.UserID != "" {
		keystone, err = newIssuer(ctx)
		if err != nil {
			return err
		}
		defer func() { err = cmp.Or(err, s.revokeUnused(ctx, controller, keystone, before.UserID)) }()
		if err := s.renew(ctx, keystone, before); err != nil {
			return err
		}
	}
	content := orc.Credentials{CloudsYaml: s.fill(s.CloudsYaml), CACert: s.CACert, Instance: s.Instance, Holder: s.Holder}
	if err := controller.PutCredentials(ctx, s.ref(), content); err != nil {
		return err
	}
	return s.removeStrays(ctx, controller, keystone)
}

// renew gives s a new application credential, or none, unless the one from before will do.
func (s *credentialsState) renew(ctx context.Context, keystone *issuer, before credentialsState) error {
	valid, err := keystone.works(ctx, before.Credential)
	if err != nil || valid && s.Description == before.Description {
		return err
	}
	if err := keystone.checkRevocable(ctx, before.Credential); err != nil {
		return err
	}
	s.Credential = Credential{}
	if s.Description != "" {
		s.Credential, err = keystone.issue(ctx, *s)
	}
	return err
}

// revokeUnused goes by the Secret itself, since a write that failed may still have been applied.
func (s credentialsState) revokeUnused(ctx context.Context, controller *orc.Controller, keystone *issuer, earlierUserID string) error {
	secret, err := controller.GetCredentials(ctx, s.ref())
	if err != nil {
		return err
	}
	return keystone.revoke(ctx, s.credentialPrefix(s.ref()), earlierUserID, cmp.Or(secret, &orc.Credentials{}).CloudsYaml)
}

// removeStrays removes the Secrets of runs that were killed, with their application credentials.
func (s credentialsState) removeStrays(ctx context.Context, controller *orc.Controller, keystone *issuer) error {
	strays, err := controller.StrayCredentials(ctx, s.ref(), s.Instance)
	for _, stray := range strays {
		if err == nil && keystone != nil {
			err = keystone.revoke(ctx, s.credentialPrefix(stray), "", "")
		}
		if err == nil {
			err = controller.RemoveCredentials(ctx, stray)
		}
	}
	return err
}

// remove fails while objects use the Secret, and so keeps the application credential valid for them too.
func (s credentialsState) remove(ctx context.Context) error {
	controller, secret, err := s.get(ctx)
	if err != nil {
		return err
	}
	switch {
	case s.checkOwn(secret) != nil:
		secret = nil
	case secret != nil && secret.Holder != "" && secret.Holder != s.Holder:
		return nil
	}
	var keystone *issuer
	if s.UserID != "" {
		keystone, err = newIssuer(ctx)
		if err == nil {
			err = keystone.checkRevocable(ctx, s.Credential)
		}
	}
	if err == nil && secret != nil {
		err = controller.RemoveCredentials(ctx, s.ref())
	}
	if err == nil && keystone != nil {
		err = keystone.revoke(ctx, s.credentialPrefix(s.ref()), s.UserID, "")
	}
	return err
}

// get returns no credentials if the Secret is gone.
func (s credentialsState) get(ctx context.Context) (*orc.Controller, *orc.Credentials, error) {
	client, err := s.Reopen(ctx, s.ClusterID)
	if err != nil {
		return nil, nil, err
	}
	controller := orc.NewController(ctx, client)
	secret, err := controller.GetCredentials(ctx, s.ref())
	return controller, secret, err
}

// WireDependencies keeps the Secret's name known in the preview of a rotation, so that the catalogs show no change.
func (OrcCredentials) WireDependencies(f infer.FieldSelector, args *CredentialsArgs, state *credentialsState) {
	f.OutputField(&state.SecretName).DependsOn(f.InputField(&args.Namespace).Computed())
	f.OutputField(&state.CloudsYaml).AlwaysSecret()
	f.OutputField(&state.Secret).AlwaysSecret()
}

// Diff replaces only for another namespace or name. The old Secret goes last, after the catalogs have left it.
func (OrcCredentials) Diff(_ context.Context, request infer.DiffRequest[CredentialsArgs, credentialsState]) (infer.DiffResponse, error) {
	before, after := request.State, request.Inputs
	changes := kube.Changes{}
	changes.Connection(before.Connection, after.Connection)
	changes.Compare("namespace", before.Namespace, after.Namespace, p.UpdateReplace)
	if after.FixedName != before.SecretName {
		changes.Compare("fixedName", before.FixedName, after.FixedName, p.UpdateReplace)
	}
	changes.Compare("cloudName", before.CloudName, after.CloudName, p.Update)
	changes.Compare("cloudsYaml", before.CloudsYaml, after.CloudsYaml, p.Update)
	changes.Compare("caCert", before.CACert, after.CACert, p.Update)
	changes.Compare("description", before.Description, after.Description, p.Update)
	return changes.Response(false), nil
}

// Create leaves nothing if ORC cannot authenticate.
func (OrcCredentials) Create(
	ctx context.Context, request infer.CreateRequest[CredentialsArgs],
) (infer.CreateResponse[credentialsState], error) {
	state := credentialsState{CredentialsArgs: request.Inputs, Holder: rand.Text()}
	state.SecretName = cmp.Or(state.FixedName, orc.NewSecretName(state.Owner))
	if request.DryRun {
		return infer.CreateResponse[credentialsState]{Output: state}, nil
	}
	client, clusterID, err := state.Open(ctx)
	if err != nil {
		return infer.CreateResponse[credentialsState]{}, err
	}
	state.ClusterID = clusterID
	controller := orc.NewController(ctx, client)
	existing, err := controller.GetCredentials(ctx, state.ref())
	if err := cmp.Or(err, state.checkOwn(existing)); err != nil {
		return infer.CreateResponse[credentialsState]{}, err
	}
	// A Secret with a fixed name may be in use, and keeps its credentials until the new ones work.
	if existing == nil || existing.CloudsYaml == "" {
		err = controller.ReserveCredentials(ctx, state.ref(), state.Instance, state.Holder)
	}
	if err == nil {
		err = state.put(ctx, controller, credentialsState{})
	}
	if err != nil && state.remove(ctx) != nil {
		err = component.Unfinished(err)
	}
	return infer.CreateResponse[credentialsState]{ID: path.Join(state.Namespace, state.SecretName), Output: state}, err
}

// Update leaves the old credentials in place if ORC cannot authenticate with the new ones.
func (OrcCredentials) Update(
	ctx context.Context, request infer.UpdateRequest[CredentialsArgs, credentialsState],
) (infer.UpdateResponse[credentialsState], error) {
	state := request.State
	state.CredentialsArgs = request.Inputs
	if request.DryRun {
		return infer.UpdateResponse[credentialsState]{Output: state}, nil
	}
	client, clusterID, err := state.OpenForUpdate(ctx, request.State.Connection, request.State.ClusterID)
	if err != nil {
		return infer.UpdateResponse[credentialsState]{}, err
	}
	state.ClusterID = clusterID
	err = state.put(ctx, orc.NewController(ctx, client), request.State)
	if err != nil && state.Credential != request.State.Credential {
		// The Secret may have either credential, so the next run must update it even if the inputs go back.
		return infer.UpdateResponse[credentialsState]{Output: request.State}, component.Unfinished(err)
	}
	return infer.UpdateResponse[credentialsState]{Output: state}, err
}

// Read sees a Secret that was edited or deleted, and a revoked application credential. An update restores each.
func (OrcCredentials) Read(
	ctx context.Context, request infer.ReadRequest[CredentialsArgs, credentialsState],
) (response infer.ReadResponse[CredentialsArgs, credentialsState], err error) {
	state := request.State
	if state.SecretName == "" {
		return response, errors.New("an OrcCredentials cannot be imported")
	}
	_, secret, err := state.get(ctx)
	if err != nil {
		return response, err
	}
	secret = cmp.Or(secret, &orc.Credentials{})
	state.CACert = secret.CACert
	if secret.CloudsYaml != state.fill(state.CloudsYaml) {
		state.CloudsYaml = secret.CloudsYaml
	}
	if state.ID != "" {
		keystone, err := newIssuer(ctx)
		if err != nil {
			return response, err
		}
		valid, err := keystone.works(ctx, state.Credential)
		if err != nil {
			return response, err
		}
		if !valid {
			state.Description = revoked
		}
	}
	inputs := state.CredentialsArgs
	inputs.Owner = request.Inputs.Owner
	return infer.ReadResponse[CredentialsArgs, credentialsState]{ID: request.ID, Inputs: inputs, State: state}, nil
}

// Delete removes the Secret and then its application credential.
func (OrcCredentials) Delete(ctx context.Context, request infer.DeleteRequest[credentialsState]) (infer.DeleteResponse, error) {
	return infer.DeleteResponse{}, request.State.remove(ctx)
}
