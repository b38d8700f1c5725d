package series

import (
	"context"
	"maps"
	"reflect"
	"slices"
	"time"

	p "github.com/pulumi/pulumi-go-provider"
	"github.com/pulumi/pulumi-go-provider/infer"

	"github.com/openstackx/pulumi-openstackx/provider/internal/fetch/transfer"
	"github.com/openstackx/pulumi-openstackx/provider/internal/openstack/glance"
)

// Diff compares the inputs with the state. It asks the cloud only while an expired image waits to be deleted.
func (*ImageSeries) Diff(ctx context.Context, request infer.DiffRequest[Args, State]) (infer.DiffResponse, error) {
	old, args := request.State, request.Inputs
	changes := changedInputs(old, args)
	if len(old.Drift) > 0 {
		changes["drift"] = p.PropertyDiff{Kind: p.Delete}
	}
	if old.Failure != "" {
		changes["failure"] = p.PropertyDiff{Kind: p.Delete}
	}
	if args.hasEnded(time.Now()) && old.Current.ID != "" && old.Images[0].State != Withdrawn {
		changes["images"] = p.PropertyDiff{Kind: p.Update}
	}
	if len(changes) == 0 && args.failOrWarn(ctx, old.Images) != nil {
		changes["failure"] = p.PropertyDiff{Kind: p.Update}
	}
	hasExpired := slices.ContainsFunc(old.Images, func(image Image) bool { return isDue(image.Expires, time.Now()) })
	if len(changes) == 0 && hasExpired {
		s, err := open(ctx, request.ID, old.Args, old)
		if err != nil {
			return infer.DiffResponse{}, err
		}
		report, err := s.preview(ctx)
		if err != nil {
			warnf(ctx, "cannot tell whether expired images can be deleted: %s", err)
		} else if len(report.deletions) > 0 {
			changes["images"] = p.PropertyDiff{Kind: p.Update}
		}
	}
	return infer.DiffResponse{HasChanges: len(changes) > 0, DetailedDiff: changes}, nil
}

// changedInputs leaves out the order of lists, and the inputs that only say how an update goes about its work.
func changedInputs(was State, is Args) map[string]p.PropertyDiff {
	wasVersions, isVersions := newestFirst(was.resolvedVersions()), newestFirst(is.resolvedVersions())
	if was.Copy != nil || is.Copy != nil {
		wasVersions, isVersions = was.Versions, is.Versions
	}
	// What upstream offers does not matter to a pinned series, nor to one that has ended.
	ignoresUpstream := is.PinVersion != "" && !slices.ContainsFunc(isVersions, Version.Labelled) || is.hasEnded(time.Now())
	unchanged := map[string]bool{
		"name":           was.Name == is.Name,
		"region":         is.Region == "" || is.Region == was.OwnerRegion,
		"mark":           was.Mark == is.Mark,
		"stack":          was.Stack == is.Stack,
		"versions":       slices.EqualFunc(wasVersions, isVersions, sameVersion),
		"resolved":       ignoresUpstream || len(wasVersions) != len(isVersions) || slices.EqualFunc(wasVersions, isVersions, sameBuild),
		"diskFormat":     was.DiskFormat == is.DiskFormat,
		"visibility":     was.Visibility == is.Visibility,
		"minDisk":        reflect.DeepEqual(was.MinDisk, is.MinDisk),
		"minRam":         reflect.DeepEqual(was.MinRAM, is.MinRAM),
		"tags":           sameSet(was.Tags, is.Tags),
		"properties":     maps.Equal(was.Properties, is.Properties),
		"projects":       sameSet(was.Projects, is.Projects),
		"protected":      was.Protected == is.Protected,
		"deactivated":    was.Deactivated == is.Deactivated,
		"keepVersions":   was.KeepVersions == is.KeepVersions,
		"showRetired":    was.ShowRetired == is.ShowRetired,
		"onDelete":       was.retains() == is.retains(),
		"frozen":         was.Frozen == is.Frozen,
		"adopt":          was.Adopt == is.Adopt,
		"adoptFrom":      sameSet(was.AdoptFrom, is.AdoptFrom),
		"managedTag":     was.ManagedTag == is.ManagedTag,
		"convertTo":      was.ConvertTo == is.ConvertTo,
		"maxAgeDays":     was.MaxAgeDays == is.MaxAgeDays,
		"pinVersion":     was.PinVersion == is.PinVersion,
		"rejectVersions": sameSet(was.RejectVersions, is.RejectVersions),
		"endOfLife":      was.EndOfLife == is.EndOfLife,
		"copy":           sameCopy(was.Copy, is.Copy) || is.hasEnded(time.Now()),
		"separator":      was.Separator == is.Separator,
	}
	for _, key := range is.Unknown {
		unchanged[key] = false
	}
	changes := map[string]p.PropertyDiff{}
	for key, same := range unchanged {
		switch {
		case same:
		case key == "name" || key == "region":
			changes[key] = p.PropertyDiff{Kind: p.UpdateReplace, InputDiff: true}
		default:
			changes[key] = p.PropertyDiff{Kind: p.Update, InputDiff: true}
		}
	}
	return changes
}

func sameSet(a, b []string) bool { return slices.Equal(glance.SortedSet(a), glance.SortedSet(b)) }

func sameVersion(a, b Version) bool {
	sameProperties := maps.Equal(a.Properties, b.Properties)
	for _, v := range []*Version{&a, &b} {
		digest, _ := transfer.ParseDigest(v.Checksum)
		v.Checksum, v.Properties, v.Resolved = digest.String(), nil, Resolved{}
	}
	return sameProperties && reflect.DeepEqual(a, b)
}

// sameBuild sees no change in a source that cannot be read. One that can be read again may have a build
// that the last update could not fetch.
func sameBuild(was, is Version) bool {
	before, now := was.Resolved, is.Resolved
	sameSigner := now.Signer == "" || now.Signer == before.Signer // a pinned digest comes with none
	return now.Problem != "" || before.Problem == "" && before.Checksum == now.Checksum && sameSigner
}
