package images

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/openstackx/pulumi-openstackx/provider/internal/catalog"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component/input"
	"github.com/openstackx/pulumi-openstackx/provider/internal/fetch"
	"github.com/openstackx/pulumi-openstackx/provider/internal/fetch/retry"
	"github.com/openstackx/pulumi-openstackx/provider/internal/fetch/transfer"
	"github.com/openstackx/pulumi-openstackx/provider/internal/openstack/glance"
)

// An inspection is what the start of an entry's source says.
type inspection struct {
	format input.Value[string]
	// md5 is that of the whole source, if all of it was read.
	md5     string
	warning string
	err     error
}

// inspectFormats reads the first bytes of each entry's source, to find its format or check the declared one. The stock
// and orc back ends need that, because they never see the bytes.
func (p *plan) inspectFormats(c *component.Context) {
	inspections := make([]inspection, len(p.entries))
	var group errgroup.Group
	group.SetLimit(8)
	for i, e := range p.entries {
		isNew := !p.isUploaded(e)
		how := inspecting{
			preview: c.DryRun(), allowUnverified: p.args.allowsUnverified() || !isNew,
			whole: isNew && p.backend == stockBackend && !c.DryRun(),
		}
		group.Go(func() error {
			inspections[i] = e.inspect(c.Context.Context(), how)
			return nil
		})
	}
	_ = group.Wait() // errors are in the inspections
	for i, inspection := range inspections {
		place := p.entries[i].Versions[0].Place
		c.Problems.Add(place, inspection.err)
		if inspection.warning != "" {
			c.Warnf("%s: %s", place, inspection.warning)
		}
		p.entries[i].format, p.entries[i].md5 = inspection.format, inspection.md5
	}
}

// isUploaded tells whether the entry's image was made from its present source, so that this run downloads nothing for it.
func (p *plan) isUploaded(e entry) bool {
	v := e.Versions[0]
	if p.backend == stockBackend {
		return p.session == nil || slices.ContainsFunc(p.projectImages(), func(image glance.Image) bool {
			return image.Name == e.Name && image.Properties[stockSourceProperty] == v.stockSource()
		})
	}
	type object struct {
		Resource struct {
			Name    string
			Content struct{ Download struct{ URL string } }
		}
	}
	for _, saved := range catalog.OutputsOf[object](p.state, "openstackx:index:OrcObject") {
		if saved.Resource.Name == e.Name && fetch.Redact(saved.Resource.Content.Download.URL) == fetch.Redact(v.URL.V) {
			return true
		}
	}
	return false
}

type inspecting struct {
	preview, allowUnverified bool
	// whole reads all of the source. The stock resource would publish a disk that is cut short.
	whole bool
}

func (e entry) inspect(ctx context.Context, how inspecting) inspection {
	v := e.Versions[0]
	location, declared := v.location(), input.Derive(string(e.DiskFormat.V), e.DiskFormat)
	undecided := inspection{format: declared}
	if !e.DiskFormat.Set {
		undecided.format = input.Unknown[string]()
	}
	if location.Unknown || declared.Unknown {
		return undecided
	}
	digest := v.digest()
	if !how.allowUnverified && !v.Checksum.Unknown && !v.ChecksumsURL.Unknown {
		undecided.err = v.plain().CheckTransport()
	}
	if undecided.err != nil {
		return undecided
	}
	request := transfer.Request{
		Source: location.V, Format: transfer.Format(declared.V), Checksum: digest.V,
		AllowUnverified: how.allowUnverified || digest.Unknown, SentAlgorithms: []transfer.Algorithm{transfer.MD5},
	}
	info, err := transfer.Inspect(ctx, request)
	switch {
	case err == nil && info.Compression != v.compression():
		undecided.err = errors.New("this back end takes the compression from the file extension, " +
			"which does not match the source's content; rename the file")
	case err == nil:
		found := inspection{format: input.Derive(string(info.Format), declared)}
		if how.whole {
			result, err := transfer.Verify(ctx, request)
			found.md5, found.err = result.Sent[transfer.MD5].Hex, err
		}
		return found
	case !unavailable(err):
		undecided.err = err
	case how.preview && len(location.Deps) > 0: // another resource may be about to create it
	case e.DiskFormat.Set:
		undecided.warning = "the format is not checked: " + err.Error()
	default:
		undecided.err = fmt.Errorf("%w. If the image is already uploaded, set diskFormat so that its source is no longer needed", err)
	}
	return undecided
}

// unavailable tells a source that cannot be read from one whose bytes are refused.
func unavailable(err error) bool {
	var network net.Error
	if errors.As(err, &transfer.PlainHTTPError{}) {
		return false
	}
	return errors.Is(err, fs.ErrNotExist) || retry.Transient(err) ||
		errors.As(err, &network) || errors.As(err, &fetch.StatusError{})
}
