package series

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	p "github.com/pulumi/pulumi-go-provider"
	"github.com/pulumi/pulumi-go-provider/infer"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/plugin"

	"github.com/openstackx/pulumi-openstackx/provider/internal/component"
	"github.com/openstackx/pulumi-openstackx/provider/internal/openstack/glance"
)

// Offer is what this package adds to the provider.
var Offer = component.Offer{Resources: []infer.InferredResource{
	withRawInputs{infer.Resource(&ImageSeries{})},
	infer.Resource(&ImageMark{}),
}}

// ImageSeries exists because the stock image resource cannot verify an upstream checksum, rotate a name
// from one image to the next, or spare an image that is in use.
type ImageSeries struct{}

// A series is one ImageSeries during one operation.
type series struct {
	Args
	cloud *cloud
	// generation tells the series from one that it replaces, whose deletion must then find nothing.
	generation string
	// formerMark is the catalog's token in the state, which the inputs may be replacing.
	formerMark string
	// knownIDs are the images in the state.
	knownIDs []string
	// projectIDs are the IDs of Projects.
	projectIDs []string
	// otherNames are those of the project's other images that a retired image could get.
	otherNames []string
	// withoutUploads has a plan make do with the builds that Glance holds and that need no boot test.
	withoutUploads bool
	// discarded are the staging images that this run has deleted. They may show which build a rejected label is.
	discarded []glance.Image
	// now is when the operation began, so that all its plans agree on the day.
	now time.Time
}

// WireDependencies leaves it to the preview to say which outputs are unknown: it knows whether the current image stays.
func (*ImageSeries) WireDependencies(f infer.FieldSelector, _ *Args, state *State) {
	f.OutputField(state).AlwaysKnown()
}

// Create starts a new generation. It takes over the images that have its catalog's token: those of the series
// that it replaces, and those of a Create that was killed.
func (*ImageSeries) Create(ctx context.Context, request infer.CreateRequest[Args]) (infer.CreateResponse[State], error) {
	generation := newToken()
	state, err := converge(ctx, generation, request.Inputs, State{}, request.DryRun)
	if errors.As(err, &infer.ResourceInitFailedError{}) && len(state.Images) == 0 {
		err = errors.New(state.Failure) // there is nothing for the state to keep
	}
	return infer.CreateResponse[State]{ID: generation, Output: state}, err
}

// Update publishes, repairs, retires and expires.
func (*ImageSeries) Update(ctx context.Context, request infer.UpdateRequest[Args, State]) (infer.UpdateResponse[State], error) {
	state, err := converge(ctx, request.ID, request.Inputs, request.State, request.DryRun)
	return infer.UpdateResponse[State]{Output: state}, err
}

// Read records the images as they are, and how they differ from the inputs.
func (*ImageSeries) Read(ctx context.Context, request infer.ReadRequest[Args, State]) (infer.ReadResponse[Args, State], error) {
	response := infer.ReadResponse[Args, State](request)
	old := request.State
	if old.Mark == "" {
		return response, errors.New("an ImageSeries cannot be imported by ID; declare the image in an ImageCatalog with adopt: true")
	}
	s, err := open(ctx, request.ID, old.Args, old)
	if err != nil {
		return response, err
	}
	gone, err := s.refreshProjects(ctx)
	if err != nil {
		return response, err
	}
	report, err := s.refresh(ctx)
	if err != nil {
		return response, err
	}
	if len(report.images) == 0 && !old.Frozen && !s.hasEnded(s.now) {
		response.ID = ""
	}
	response.State.Current, response.State.Images = report.current, report.images
	response.State.Drift = nil
	for _, change := range slices.Concat(gone, report.changes) {
		response.State.Drift = append(response.State.Drift, conceal(ctx, change))
	}
	return response, nil
}

// Delete deletes the images of this generation that nothing uses or protects.
func (*ImageSeries) Delete(ctx context.Context, request infer.DeleteRequest[State]) (infer.DeleteResponse, error) {
	s, err := open(ctx, request.ID, request.State.Args, request.State)
	if err != nil {
		return infer.DeleteResponse{}, err
	}
	return infer.DeleteResponse{}, s.delete(ctx)
}

// open connects to where the state says that the images are. The state of a new series is empty.
func open(ctx context.Context, generation string, args Args, old State) (*series, error) {
	cloud, err := connect(ctx, cmp.Or(old.OwnerRegion, args.Region), old.Owner)
	if err != nil {
		return nil, err
	}
	s := &series{Args: args, cloud: cloud, generation: generation, formerMark: old.Mark, projectIDs: old.ProjectIDs, now: time.Now()}
	s.Versions = args.resolvedVersions()
	for _, image := range old.Images {
		s.knownIDs = append(s.knownIDs, image.ID)
	}
	return s, nil
}

// converge is Create and Update, and their previews.
func converge(ctx context.Context, generation string, args Args, old State, preview bool) (State, error) {
	state := State{Args: args, Owner: old.Owner, OwnerRegion: old.OwnerRegion}
	if preview && !args.plannable() {
		infof(ctx, "which images come and go depends on inputs that are not known yet: %s", strings.Join(args.Unknown, ", "))
		state.Images = []Image{summarise(glance.Image{Name: cmp.Or(args.Name, plugin.UnknownStringValue)}, "")}
		state.Current, state.Images[0].State = state.Images[0].Current, plugin.UnknownStringValue
		return state, nil
	}
	s, err := open(ctx, generation, args, old)
	if err != nil {
		return state, err
	}
	if !args.Frozen && !slices.Contains(args.Unknown, "projects") {
		s.projectIDs, err = s.cloud.findProjects(ctx, args.Projects)
		if err != nil {
			return state, err
		}
	}
	state.Owner, state.OwnerRegion, state.ProjectIDs = s.cloud.projectID, s.cloud.session.Region, s.projectIDs
	isNew := old.Mark == ""
	if isNew && args.Frozen {
		if err := s.spareOtherCatalogsImages(ctx, preview); err != nil {
			return state, err
		}
	}

	if preview {
		report, err := s.preview(ctx)
		if err != nil {
			return state, err
		}
		for _, line := range slices.Concat(report.changes, report.deletions) {
			infof(ctx, "will %s", line)
		}
		state.Current, state.Images = report.current, report.images
		if report.failure != nil {
			state.Failure = conceal(ctx, report.failure.Error())
		}
		return state, nil
	}
	report, err := s.apply(ctx)
	if errors.As(err, &unclaimedError{}) {
		// The old state stays, and with it a series that this one was to replace.
		return state, err
	}
	state.Current, state.Images = report.current, report.images
	if err == nil {
		err = args.failOrWarn(ctx, report.images)
	}
	if err == nil {
		return state, nil
	}
	state.Failure = conceal(ctx, err.Error())
	if args.DeferFailure && ctx.Err() == nil {
		p.GetLogger(ctx).Error(state.Failure)
		return state, nil
	}
	return state, component.Unfinished(errors.New(state.Failure))
}
