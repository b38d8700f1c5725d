package series

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"time"

	"github.com/google/uuid"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/openstackx/pulumi-openstackx/provider/internal/fetch"
	"github.com/openstackx/pulumi-openstackx/provider/internal/fetch/retry"
	"github.com/openstackx/pulumi-openstackx/provider/internal/fetch/transfer"
	"github.com/openstackx/pulumi-openstackx/provider/internal/openstack"
	"github.com/openstackx/pulumi-openstackx/provider/internal/openstack/glance"
)

// maxUploadAttempts is lower than the limit for other requests, since each attempt moves the whole image.
const maxUploadAttempts = 4

// An upload brings one version into a staging image and verifies it.
type upload struct {
	*series
	version Version
	// planned is the image as it is to be published.
	planned glance.Image
	// plan is that of the whole series.
	plan plan
	// id is the staging image, from the moment that it may exist.
	id string
	// source is nil unless the version is a copy.
	source *sourceImage
}

// A dataError is a failure to hand bytes to Glance. Other requests, and the source, are retried where they are made.
type dataError struct{ error }

func (e dataError) Unwrap() error { return e.error }

// upload returns the verified staging image and the digest of its source. On failure it leaves nothing behind.
func (s *series) upload(ctx context.Context, p plan, slot slot) (image glance.Image, digest transfer.Digest, err error) {
	v := *slot.version
	if err := cmp.Or(unverifiable(v), s.checkTransport(v)); err != nil {
		return image, digest, err
	}
	done, err := s.awaitTurn(ctx)
	if err != nil {
		return image, digest, err
	}
	defer done()

	u := &upload{series: s, version: v, planned: slot.want, plan: p}
	if v.copy != nil {
		u.source, err = s.openCopy(ctx, v.copy)
	}
	switch {
	case err != nil:
	case v.ID != "":
		image, digest, err = u.underFixedID(ctx)
	case s.Transfer == WebDownloadTransfer:
		image, digest, err = u.webDownload(ctx)
	default:
		image, digest, err = u.stream(ctx)
	}
	if err != nil {
		u.dropStaging(ctx)
		if v.Label != "" {
			err = fmt.Errorf("version %s: %w", v.Label, err)
		}
	}
	if v.copy != nil {
		digest = v.Digest() // the publisher's, of which the source may hold an unpacked or converted form
	}
	return image, digest, err
}

func (a Args) checkTransport(v Version) error {
	if a.AllowUnverified || slices.Contains(a.Unknown, "allowUnverified") {
		return nil
	}
	return v.CheckTransport()
}

func (u *upload) request(ctx context.Context, doing string) transfer.Request {
	began := time.Now()
	var next time.Time
	request := transfer.Request{
		Source: u.version.location(), Checksum: u.version.Digest(),
		Format: transfer.Format(u.DiskFormat), ConvertTo: transfer.Format(u.ConvertTo),
		Connections: u.Connections, AllowUnverified: u.AllowUnverified,
		Progress: func(progress transfer.Progress) {
			// Without a terminal each status is a line of the log, so a long transfer reports less often.
			if now := time.Now(); !now.Before(next) {
				next = now.Add(min(now.Sub(began)/10, 10*time.Second))
				status(ctx, doing+" "+progress.String())
			}
		},
	}
	if u.source != nil {
		u.source.read(&request, u.version.copy)
	}
	return request
}

func (u *upload) dropStaging(ctx context.Context) {
	if u.id != "" {
		u.abandon(ctx, u.id)
		u.id = ""
	}
}

// date finds the day of the build, and refuses a followed one that is older than the current.
func (u *upload) date(modified time.Time) error {
	previous := ""
	if u.plan.incumbent != nil {
		previous = u.plan.incumbent.Properties[keyBuildDate]
	}
	day := u.version.sourceDay(modified, previous)
	// A build is no younger than its signature, whenever a mirror copied it.
	if signed := u.version.Resolved.SignedOn; signed != "" {
		day = min(cmp.Or(day, signed), signed)
	}
	u.version.modified = day
	incumbent, followed := u.followed(u.plan, u.version)
	if followed && day != "" && day < previous && u.Properties[keyBuildDate] == "" && !u.holds(incumbent, u.version) {
		return regressionError(u.version, incumbent)
	}
	return nil
}

// stage creates the staging image, in place of that of an earlier try.
func (u *upload) stage(ctx context.Context, info transfer.Info) (glance.Image, error) {
	u.dropStaging(ctx)
	if err := u.date(info.LastModified); err != nil {
		return glance.Image{}, err
	}
	u.id = cmp.Or(u.version.ID, uuid.NewString())
	draft := u.draft(u.version, u.id)
	draft.DiskFormat = string(info.Format)
	if info.Converted {
		draft.Properties[keyConverted] = "true"
	}
	if !u.version.Labelled() {
		draft.Properties[keyInternalVersion] = u.plan.unusedLabel(draft.Properties[keyInternalVersion])
	}
	if u.version.ID == "" { // the staging image of a fixed ID may outlive this plan
		draft = withRecordsOf(draft, u.planned)
	} else if u.Transfer == WebDownloadTransfer {
		draft.Properties[keyFetched] = "true"
	}
	if u.source != nil {
		draft = u.source.describe(draft)
	}
	image, err := u.cloud.glance.Create(ctx, draft)
	switch {
	case errors.Is(err, glance.ErrIDTaken) && u.source != nil:
		err = fmt.Errorf("%w; turn keepIds off until the source has another build, or pin one that is here", err)
	case errors.Is(err, glance.ErrIDTaken):
		err = fmt.Errorf("%w; give the version a new ID, or none", err)
	case err != nil:
	case !u.mayDelete(image) || stateOf(image) != staging:
		err = fmt.Errorf("the fixed ID belongs to the image %s; give each build an ID of its own", describe(image))
	case u.version.ID != "":
		return u.reuse(ctx, image, draft)
	}
	return image, err
}

// reuse takes on the staging image of a fixed ID, which an earlier run may have made for another build.
func (u *upload) reuse(ctx context.Context, image, draft glance.Image) (glance.Image, error) {
	if image.Status == glance.Queued {
		want := image.Clone()
		delete(want.Properties, keyVersion)
		want.DiskFormat = draft.DiskFormat
		delete(want.Properties, keyChecksum)
		delete(want.Properties, keyFetched)
		maps.Copy(want.Properties, draft.Properties)
		return u.cloud.glance.Update(ctx, image, want)
	}
	// Glance may have converted the data, and then only this record says what it was.
	otherBuild := image.Properties[keyChecksum] != draft.Properties[keyChecksum]
	if image.Status != glance.Saving && u.Transfer == ImportTransfer && otherBuild {
		return image, fmt.Errorf("the fixed ID belongs to %s, which holds a build with another checksum; "+
			"give each build an ID of its own", describe(image))
	}
	return image, nil
}

// stream sends the bytes through this machine, again if Glance drops them.
func (u *upload) stream(ctx context.Context) (glance.Image, transfer.Digest, error) {
	request := u.request(ctx, "transferring")
	request.SentAlgorithms = []transfer.Algorithm{u.cloud.hashAlgorithm(ctx)}
	policy := u.cloud.glance.Policy
	for tries, pause := 1, policy.FirstWait; ; tries, pause = tries+1, 4*pause {
		result, err := transfer.Run(ctx, request, u.send)
		if err == nil {
			image, err := u.receive(ctx, result)
			return image, result.Source, err
		}
		transient := errors.As(err, &dataError{}) && (retry.Transient(err) || errors.Is(err, glance.ErrTokenExpired))
		var response *openstack.Error
		if errors.As(err, &response) {
			pause = max(pause, response.RetryAfter)
		}
		if !transient || tries >= min(maxUploadAttempts, policy.Retries+1) || pause > 2*time.Minute {
			return glance.Image{}, transfer.Digest{}, err
		}
		status(ctx, "starting again after: "+err.Error())
		if err := retry.Sleep(ctx, pause); err != nil {
			return glance.Image{}, transfer.Digest{}, err
		}
	}
}

func (u *upload) send(ctx context.Context, info transfer.Info, data io.Reader) error {
	image, err := u.stage(ctx, info)
	if err != nil {
		return err
	}
	switch {
	case u.Transfer == ImportTransfer:
		err = u.cloud.glance.Stage(ctx, image.ID, data)
	case len(u.Stores) > 0:
		err = u.cloud.glance.Upload(ctx, image.ID, u.Stores[0], data)
	default:
		err = u.cloud.glance.Upload(ctx, image.ID, "", data)
	}
	if err != nil {
		return dataError{err}
	}
	return nil
}

// receive waits until Glance has stored what was sent, and checks that it is the same.
func (u *upload) receive(ctx context.Context, sent transfer.Result) (image glance.Image, err error) {
	if u.Transfer == ImportTransfer {
		status(ctx, "waiting for Glance's import")
		image, err = u.cloud.glance.Import(ctx, u.id, "", u.Stores)
		if errors.As(err, new(*glance.ImportError)) {
			err = fmt.Errorf("%w. All bytes were staged, so the likely causes are an import plugin that rejects them, a full store "+
				"or staging area, or API workers that do not share their staging area; Glance's log says which", err)
		}
	} else {
		image, _, err = u.cloud.glance.Get(ctx, u.id)
	}
	if err != nil {
		return image, err
	}
	return image, u.compare(ctx, image, sent)
}

func (u *upload) compare(ctx context.Context, image glance.Image, sent transfer.Result) error {
	if image.Status != glance.Active {
		return fmt.Errorf("image %s is %s after its upload, not active", u.id, cmp.Or(image.Status, "gone"))
	}
	converted := image.DiskFormat != string(sent.Format)
	if converted && image.Properties[keyFetched] != "" {
		return u.convertedDownload(image)
	}
	if converted && u.Transfer == ImportTransfer {
		// Glance converted it, so its hash is of other bytes. The size of the disk is all that survives.
		if sent.Format == transfer.QCOW2 && image.DiskFormat == string(transfer.Raw) && image.Size < sent.VirtualSize {
			return fmt.Errorf("after its conversion the image has %d bytes, but the source is a disk of %d",
				image.Size, sent.VirtualSize)
		}
		return nil
	}
	var wanted transfer.Digest
	for algorithm, digest := range sent.Sent {
		if wanted.IsZero() || string(algorithm) == image.HashAlgo {
			wanted = digest
		}
	}
	actual, err := u.hashOf(ctx, image, wanted.Algorithm)
	if err == nil && actual != wanted {
		err = fmt.Errorf("the bytes changed on their way into Glance: %s was sent, and it stored %s", wanted, actual)
	}
	return err
}

// webDownload has Glance fetch the source, and verifies what it stored.
func (u *upload) webDownload(ctx context.Context) (glance.Image, transfer.Digest, error) {
	wanted, address := u.version.Digest(), fetch.Redact(u.version.URL)
	info, err := transfer.Inspect(ctx, u.request(ctx, "inspecting"))
	if err == nil && info.Compression != "" {
		err = fmt.Errorf("%s is compressed with %s, and webDownload cannot unpack and verify it; "+
			"use `transfer: stream` or `import`", address, info.Compression)
	}
	if err == nil && wanted.IsZero() {
		// Only reading all of it shows that the source is a whole disk, and gives a digest for Glance's copy.
		var whole transfer.Result
		whole, err = transfer.Verify(ctx, u.request(ctx, "verifying"))
		wanted = whole.Source
	}
	if err == nil {
		_, err = u.stage(ctx, info)
	}
	if err != nil {
		return glance.Image{}, wanted, err
	}
	status(ctx, "waiting for Glance's download")
	image, err := u.cloud.glance.Import(ctx, u.id, u.version.URL, u.Stores)
	switch {
	case errors.As(err, new(*glance.ImportError)):
		err = fmt.Errorf("%w. This machine can read %s, so Glance probably cannot: "+
			"it may lack HTTPS_PROXY, a route or the source's CA, or its import filter refuses a redirect. "+
			"Use `transfer: stream`, which needs none of these", err, address)
	case openstack.Status(err) == http.StatusBadRequest:
		err = fmt.Errorf("%w. By default Glance fetches only from ports 80 and 443, "+
			"and its operator can limit hosts or turn web-download off. Use `transfer: stream` instead", err)
	case err != nil:
	case image.DiskFormat != string(info.Format):
		return image, u.version.Digest(), u.convertedDownload(image)
	default:
		var actual transfer.Digest
		actual, err = u.hashOf(ctx, image, wanted.Algorithm)
		if err == nil && actual != wanted {
			err = &transfer.MismatchError{Source: address, Expected: wanted, Actual: actual}
		}
	}
	return image, wanted, err
}

// convertedDownload refuses an image that Glance has downloaded and converted, unless no checksum was to be verified.
func (u *upload) convertedDownload(image glance.Image) error {
	if u.version.Digest().IsZero() {
		return nil
	}
	fix := "use `transfer: import`"
	if u.version.ID != "" {
		fix += ", and give the version a new ID, since Glance takes an image's data only once"
	}
	return fmt.Errorf("the image was converted to %s inside Glance, so what Glance downloaded cannot be verified; %s",
		image.DiskFormat, fix)
}

// underFixedID verifies the source before Glance sees a byte of it, since an image that took wrong data can only
// be deleted and its ID is then lost. For the same reason it goes on with the staging image of an earlier run.
func (u *upload) underFixedID(ctx context.Context) (glance.Image, transfer.Digest, error) {
	if u.source != nil {
		// Another Glance has verified these bytes already, so they are read only once.
		image, found, err := u.cloud.glance.Get(ctx, u.version.ID)
		if err != nil {
			return image, transfer.Digest{}, err
		}
		if !found || image.Status == glance.Queued {
			return u.stream(ctx)
		}
	}
	result, err := transfer.Verify(ctx, u.request(ctx, "verifying"))
	if err != nil {
		return glance.Image{}, result.Source, err
	}
	image, err := u.stage(ctx, result.Info)
	if err == nil && image.Status == glance.Saving {
		image, err = u.awaitEndOfCutUpload(ctx)
	}
	switch {
	case err != nil:
	case image.Status == glance.Queued && u.Transfer == WebDownloadTransfer:
		return u.webDownload(ctx)
	case image.Status == glance.Queued:
		return u.stream(ctx)
	case image.Status == glance.Uploading:
		image, err = u.receive(ctx, result)
	case image.Status == glance.Importing:
		image, err = u.cloud.glance.AwaitImport(ctx, u.id)
		if err == nil {
			err = u.compare(ctx, image, result)
		}
	default:
		if image.Status == glance.Deactivated {
			image.Status = glance.Active // it was about to be published; deactivating it again is harmless
		}
		err = u.compare(ctx, image, result)
	}
	return image, result.Source, err
}

// awaitEndOfCutUpload gives Glance half a minute to notice that an earlier run's upload was cut.
func (u *upload) awaitEndOfCutUpload(ctx context.Context) (image glance.Image, err error) {
	deadline := time.Now().Add(30 * time.Second)
	err = wait.PollUntilContextCancel(ctx, time.Second, false, func(ctx context.Context) (done bool, err error) {
		image, _, err = u.cloud.glance.Get(ctx, u.id)
		return image.Status != glance.Saving || time.Now().After(deadline), err
	})
	return image, err
}

// hashOf returns the digest of an image's stored bytes. It reads them back if Glance's own hash is of another kind.
func (s *series) hashOf(ctx context.Context, image glance.Image, algorithm transfer.Algorithm) (transfer.Digest, error) {
	digest := storedDigest(image, algorithm)
	if !digest.IsZero() {
		return digest, nil
	}
	status(ctx, "reading the image back to verify it")
	err := s.cloud.glance.Download(ctx, image.ID, func(data io.Reader) (err error) {
		digest, err = transfer.Sum(algorithm, data)
		return err
	})
	return digest, err
}

// hashAlgorithm guesses the hash that the operator has chosen for Glance. A wrong guess costs a read-back.
func (c *cloud) hashAlgorithm(ctx context.Context) transfer.Algorithm {
	images, _ := c.projectImages(ctx)
	for _, image := range images {
		if algorithm, known := transfer.ParseAlgorithm(image.HashAlgo); known && !algorithm.Weak() {
			return algorithm
		}
	}
	return transfer.SHA512
}
