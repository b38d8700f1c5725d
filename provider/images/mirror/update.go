package mirror

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/openstackx/pulumi-openstackx/provider/internal/component/problem"
	"github.com/openstackx/pulumi-openstackx/provider/internal/fetch"
	"github.com/openstackx/pulumi-openstackx/provider/internal/fetch/transfer"
)

// progressInterval keeps a log short.
const progressInterval = 5 * time.Second

// resolve gives each image its digest from the checksums file. It returns the files that it read, and who signed them.
func (o options) resolve(ctx context.Context, g *group) (files []textFile, signer string, err error) {
	if g.checksums == "" {
		return nil, "", nil
	}
	var text []byte
	if g.signature != "" {
		signed, err := g.keys.Read(ctx, o.source(g.checksums), o.source(g.signature))
		if err != nil {
			return nil, "", err
		}
		text, signer = signed.Text, signed.Signer
		files = []textFile{{g.checksums, signed.File}, {g.signature, signed.Signature}}
	} else {
		if err := o.checkProtected(g.checksums); err != nil {
			return nil, "", err
		}
		text, err = fetch.ReadBytes(ctx, o.source(g.checksums))
		if err != nil {
			return nil, "", err
		}
		files = []textFile{{g.checksums, text}}
	}
	for i, file := range g.images {
		digest, err := transfer.ListedDigest(text, g.checksums, file.address)
		if err != nil && file.origin != "" {
			digest, _ = transfer.ListedDigest(text, g.checksums, file.origin)
		}
		if digest.IsZero() {
			return nil, "", fmt.Errorf("%s: %w", fetch.Redact(o.source(g.checksums)), err)
		}
		g.images[i].digest = digest
	}
	return files, signer, nil
}

func (file image) describe(signer string) string {
	switch {
	case file.digest.IsZero():
		return "no checksum"
	case signer == "":
		return fmt.Sprintf("%.19s, not signed", file.digest)
	}
	return fmt.Sprintf("%.19s, signed by %s", file.digest, signer)
}

// report is all that --check does.
func (o options) report(ctx context.Context, g *group, out io.Writer, problems *problem.List) {
	_, signer, err := o.resolve(ctx, g)
	for _, file := range g.images {
		problems.Add(file.name, err)
		if err == nil {
			fmt.Fprintf(out, "%s: %s\n", file.name, file.describe(signer))
		}
	}
}

// update changes nothing until all of a group's downloads are verified, so a failure leaves the earlier builds usable.
func (o options) update(ctx context.Context, g *group, log io.Writer, problems *problem.List) {
	files, signer, err := o.resolve(ctx, g)
	if err != nil {
		problems.Add(g.images[0].name, err)
		return
	}
	var downloaded []image
	for _, file := range g.images {
		if o.isCurrent(ctx, file) {
			fmt.Fprintf(log, "%s: up to date (%s)\n", file.name, file.describe(signer))
			continue
		}
		defer os.Remove(o.partPath(file.address))
		if err := o.download(ctx, file, log); err != nil {
			problems.Add(file.name, err)
			return
		}
		downloaded = append(downloaded, file)
	}
	for _, file := range downloaded {
		if err := os.Rename(o.partPath(file.address), o.path(file.address)); err != nil {
			problems.Add(file.name, err)
			return
		}
		fmt.Fprintf(log, "%s: downloaded (%s)\n", file.name, file.describe(signer))
	}
	for _, file := range files {
		if fetch.IsURL(file.address) {
			problems.Add(g.images[0].name, o.write(file))
		}
	}
}

func (o options) path(address string) string { return filepath.Join(o.folder, localName(address)) }

// partPath is the same in every run, so that what a killed one leaves is used again.
func (o options) partPath(address string) string { return o.path(address) + ".part" }

func (o options) request(file image, source string) transfer.Request {
	return transfer.Request{Source: source, Checksum: file.digest, Format: file.format, AllowUnverified: o.allowUnverified}
}

// isCurrent reads the copy again, so that one which was damaged is replaced. Without a checksum it goes by size and date.
func (o options) isCurrent(ctx context.Context, file image) bool {
	local, err := transfer.Verify(ctx, o.request(file, o.path(file.address)))
	if err != nil || !file.digest.IsZero() {
		return err == nil
	}
	remote, err := transfer.Inspect(ctx, o.request(file, o.source(file.address)))
	return err == nil && remote.SourceSize == local.SourceSize && remote.LastModified.Equal(local.LastModified)
}

func (o options) download(ctx context.Context, file image, log io.Writer) error {
	part, err := o.createPart(file.address)
	if err != nil {
		return err
	}
	request := o.request(file, o.source(file.address))
	var next time.Time
	request.Progress = func(progress transfer.Progress) {
		if now := time.Now(); !now.Before(next) {
			next = now.Add(progressInterval)
			fmt.Fprintf(log, "%s: %s\n", file.name, progress)
		}
	}
	result, err := transfer.Save(ctx, request, part)
	if errors.As(err, new(transfer.PlainHTTPError)) {
		err = fmt.Errorf("%w (here: --allow-unverified)", err)
	}
	if err := errors.Join(err, part.Sync(), part.Close()); err != nil {
		return err
	}
	// A catalog dates the build by it. Zero leaves the time as it is.
	return os.Chtimes(part.Name(), time.Time{}, result.LastModified)
}

func (o options) createPart(address string) (*os.File, error) {
	if err := os.MkdirAll(filepath.Dir(o.path(address)), 0o755); err != nil {
		return nil, err
	}
	return os.Create(o.partPath(address))
}

// write replaces a file in one step, unless it is the same.
func (o options) write(file textFile) error {
	if old, err := os.ReadFile(o.path(file.address)); err == nil && bytes.Equal(old, file.data) {
		return nil
	}
	part, err := o.createPart(file.address)
	if err != nil {
		return err
	}
	defer os.Remove(part.Name())
	_, err = part.Write(file.data)
	if err := errors.Join(err, part.Sync(), part.Close()); err != nil {
		return err
	}
	return os.Rename(part.Name(), o.path(file.address))
}
