package orc

import (
	"context"
	"errors"
	"fmt"
	"net"

	p "github.com/pulumi/pulumi-go-provider"

	"github.com/openstackx/pulumi-openstackx/provider/internal/catalog"
	"github.com/openstackx/pulumi-openstackx/provider/internal/fetch/retry"
	"github.com/openstackx/pulumi-openstackx/provider/internal/fetch/transfer"
)

// verifySource reads an image that has no checksum, since ORC would publish an error page or half a file.
func (c *Controller) verifySource(ctx context.Context, o object) error {
	if o.Kind != catalog.Image || dig(o.Resource, "content", "download", "hash") != nil {
		return nil
	}
	_, err := c.readSource(ctx, o, transfer.SHA512)
	if ctx.Err() == nil && (errors.Is(err, retry.ErrStalled) || errors.As(err, new(net.Error))) {
		p.GetLogger(ctx).Warningf("the %s has no checksum, and this machine cannot read its source, so nothing verifies it: %v", o, err)
		return nil
	}
	return err
}

// verifyAdopted compares an image with its source, where Glance's hash cannot be compared with the checksum itself.
func (c *Controller) verifyAdopted(ctx context.Context, o object, found match) error {
	has := digestIn(dig(found.resource, "hash"))
	if dig(o.Resource, "content", "download", "hash") == nil || o.isComparableWith(has) {
		return nil
	}
	if has.Hex == "" {
		return fmt.Errorf("cannot adopt the %s (%s): Glance has no hash of its data; delete it, or choose another name", o, found.id)
	}
	source, err := c.readSource(ctx, o, has.Algorithm)
	switch {
	case err != nil && ctx.Err() == nil && o.AllowUnverified:
		p.GetLogger(ctx).Warningf("the %s is adopted unverified, because its source cannot be compared: %v", o, err)
	case err != nil:
		return fmt.Errorf("cannot adopt the %s (%s) without comparing it with its source: %w. "+
			"Give the SHA-512 of an uncompressed file as its checksum, or set allowUnverified", o, found.id, err)
	case source != has:
		return fmt.Errorf("cannot adopt the %s (%s): its data is not that of the source; "+
			"change the definition to match it, or choose another name", o, found.id)
	}
	return nil
}

func digestIn(hash fields) transfer.Digest {
	algorithm, _ := hash["algorithm"].(string)
	value, _ := hash["value"].(string)
	return transfer.Digest{Algorithm: transfer.Algorithm(algorithm), Hex: value}
}

// isComparableWith tells whether o's checksum is of the same bytes as Glance's hash, and by the same algorithm.
func (o object) isComparableWith(stored transfer.Digest) bool {
	download := dig(o.Resource, "content", "download")
	return download["decompress"] == nil && stored.Hex != "" && digestIn(dig(download, "hash")).Algorithm == stored.Algorithm
}

// readSource returns the digest of the unpacked image.
func (c *Controller) readSource(ctx context.Context, o object, algorithm transfer.Algorithm) (transfer.Digest, error) {
	content := dig(o.Resource, "content")
	source, _ := dig(content, "download")["url"].(string)
	format, _ := content["diskFormat"].(string)
	result, err := transfer.Verify(ctx, transfer.Request{
		Source: source, Format: transfer.Format(format), Checksum: digestIn(dig(content, "download", "hash")),
		AllowUnverified: o.AllowUnverified, SentAlgorithms: []transfer.Algorithm{algorithm},
		Progress: func(progress transfer.Progress) { c.status("verifying: " + progress.String()) },
	})
	return result.Sent[algorithm], err
}
