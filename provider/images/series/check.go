package series

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	p "github.com/pulumi/pulumi-go-provider"
	"github.com/pulumi/pulumi-go-provider/infer"
	"github.com/pulumi/pulumi/sdk/v3/go/property"

	"github.com/openstackx/pulumi-openstackx/provider/internal/fetch"
	"github.com/openstackx/pulumi-openstackx/provider/internal/fetch/transfer"
)

// Check adds to the catalog's inputs what only the previous inputs can tell. It otherwise keeps them as they were given:
// infer would write out every omitted one as a zero, which buries the real ones in a preview.
func (withRawInputs) Check(ctx context.Context, request p.CheckRequest) (p.CheckResponse, error) {
	inputs := hideCredentials(property.New(request.Inputs), 0).AsMap()
	args, failures, err := infer.DefaultCheck[Args](ctx, inputs)
	if err != nil || len(failures) > 0 {
		return p.CheckResponse{Inputs: inputs, Failures: failures}, err
	}
	inputs = inputs.Delete("resolved")
	if inputs.Get("versions").HasComputed() {
		// Even which fields a version has depends on its source, and a saved plan holds the update to what is known.
		unknown := property.New(property.Computed)
		return p.CheckResponse{Inputs: inputs.Set("versions", unknown).Set("resolved", unknown)}, nil
	}
	if args.Frozen {
		return p.CheckResponse{Inputs: inputs}, nil
	}

	previous, _, _ := infer.DefaultCheck[Args](ctx, request.State) // a new series has none
	resolved, hashed := completeResolved(withSecrets(ctx, inputs), args, previous)
	if slices.ContainsFunc(resolved, func(r Resolved) bool { return r != Resolved{} }) {
		inputs = inputs.Set("resolved", encodeResolved(resolved))
	}
	if len(hashed) > 0 {
		inputs = inputs.Set("_hashed", property.New(hashed))
	}
	return p.CheckResponse{Inputs: inputs}, ctx.Err()
}

// withUnknown adds [Args.Unknown].
func withUnknown(inputs property.Map) property.Map {
	var unknown []property.Value
	for key, value := range inputs.AllStable {
		if value.HasComputed() {
			unknown = append(unknown, property.New(key))
		}
	}
	if len(unknown) == 0 {
		return inputs
	}
	return inputs.Set("unknown", property.New(unknown))
}

// completeResolved hashes local files, and keeps the last digest of a source that cannot be read this time.
func completeResolved(ctx context.Context, args, previous Args) (all []Resolved, hashed map[string]property.Value) {
	hashed = map[string]property.Value{}
	for _, v := range args.resolvedVersions() {
		resolved := v.Resolved
		switch {
		case v.File != "" && v.Checksum == "" && v.ChecksumsURL == "":
			name := fingerprint(v.Label, v.File)
			resolved = Resolved{Checksum: previous.lastChecksum(name), Fingerprint: name}
			stamp, err := rehash(ctx, v.File, previous.Hashed[name], &resolved.Checksum)
			if err != nil {
				resolved.Problem, resolved.Permanent = err.Error(), true
			}
			hashed[name] = property.New(stamp)
		case v.follows() && resolved.Problem != "":
			resolved.Checksum = previous.lastChecksum(resolved.Fingerprint)
		}
		resolved.Problem = conceal(ctx, resolved.Problem)
		all = append(all, resolved)
	}
	return all, hashed
}

// lastChecksum matches a prefix, because release 0.1.0 appended a file's size and time to its fingerprint.
func (a Args) lastChecksum(fingerprint string) string {
	for _, r := range a.Resolved {
		if strings.HasPrefix(r.Fingerprint, fingerprint) {
			return r.Checksum
		}
	}
	return ""
}

// rehash updates the checksum of a local file, unless its size and time are as they were. It returns these as a stamp.
func rehash(ctx context.Context, path, lastStamp string, checksum *string) (stamp string, err error) {
	info, err := os.Stat(fetch.Path(path)) // before opening, which would block on a named pipe
	if err != nil {
		return lastStamp, err
	}
	if !info.Mode().IsRegular() {
		return lastStamp, fmt.Errorf("%s is not a regular file", path)
	}
	stamp = fmt.Sprintf("%d-%d", info.Size(), info.ModTime().UnixNano())
	if stamp == lastStamp && *checksum != "" {
		return stamp, nil
	}
	file, err := os.Open(fetch.Path(path))
	if err != nil {
		return lastStamp, err
	}
	defer file.Close()
	defer context.AfterFunc(ctx, func() { file.Close() })() // Ctrl-C ends the hashing of a large file
	digest, err := transfer.Sum(transfer.SHA512, file)
	if err != nil {
		return lastStamp, err
	}
	*checksum = digest.String()
	return stamp, nil
}

// encodeResolved leaves out the fields that are empty.
func encodeResolved(all []Resolved) property.Value {
	var items []property.Value
	for _, r := range all {
		fields := map[string]property.Value{}
		texts := map[string]string{
			"checksum": r.Checksum, "fingerprint": r.Fingerprint, "day": r.Day, "problem": r.Problem,
			"signer": r.Signer, "signedOn": r.SignedOn,
		}
		for key, text := range texts {
			if text != "" {
				fields[key] = property.New(text)
			}
		}
		if r.Signed {
			fields["signed"] = property.New(true)
		}
		if r.Permanent {
			fields["mistake"] = property.New(true)
		}
		items = append(items, property.New(fields))
	}
	return property.New(items)
}
