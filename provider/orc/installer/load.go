// Package installer reads ORC's install.yaml, checks it, and adjusts its controller.
package installer

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/openstackx/pulumi-openstackx/provider/internal/component/problem"
	"github.com/openstackx/pulumi-openstackx/provider/internal/fetch"
)

// DefaultVersion is the newest release that is built in.
const DefaultVersion = "v2.6.0"

const releaseURL = "https://github.com/k-orc/openstack-resource-controller/releases/download/%s/install.yaml"

// releases has the SHA-256 of dist/install.yaml at each tag, which upstream attaches to the release.
var releases = map[string]string{
	"v2.4.0": "f27d81872499ff9df5aa0278843d56b9b4d96e63a1c5823ebfca8af43587196b",
	"v2.5.0": "99bf24f0472017585ff1a2df25c1584704fe5503575a711082608517e7fc77f2",
	"v2.6.0": "affe57ece8c81001d4dacd35fe3bd5bf35662ed6b5c4b1da59f334c685bba109",
}

// BuiltIn lists the releases that need no digest.
func BuiltIn() string { return problem.Choice(slices.Collect(maps.Keys(releases))) }

// releaseWith returns the built-in release that has one of the digests, or "".
func releaseWith(digests ...string) string {
	for version, digest := range releases {
		if slices.Contains(digests, digest) {
			return version
		}
	}
	return ""
}

var (
	versionPattern = regexp.MustCompile(`^v\d+\.\d+\.\d+(-[0-9A-Za-z.]+)?$`)
	digestPattern  = regexp.MustCompile(`^[0-9a-f]{64}$`)
)

// A Request says which installer to use. Each field is optional, and named like the input that it comes from.
type Request struct{ Version, Manifest, ManifestSha256, ControllerImage string }

// A Reader returns the bytes at a path or URL, as [fetch.ReadBytes] does.
type Reader func(ctx context.Context, location string) ([]byte, error)

// Load returns the installer, or nil after reporting why not. It takes nothing from a URL without a digest.
func Load(ctx context.Context, request Request, read Reader, problems *problem.List) *Installer {
	wanted := strings.TrimPrefix(strings.ToLower(strings.TrimSpace(request.ManifestSha256)), "sha256:")
	ofImage := releaseWith(releases[VersionOf(request.ControllerImage)])
	version := "v" + strings.TrimPrefix(cmp.Or(request.Version, releaseWith(wanted), ofImage, DefaultVersion), "v")
	earlier := problems.Len()
	if !versionPattern.MatchString(version) {
		problems.Addf("version", "%q is not an ORC release number; use the form %s", request.Version, DefaultVersion)
	}
	if wanted != "" && !digestPattern.MatchString(wanted) {
		problems.Addf("manifestSha256", "must be 64 hexadecimal digits, as sha256sum prints them")
	}
	if problems.Len() > earlier {
		return nil
	}

	location := cmp.Or(request.Manifest, fmt.Sprintf(releaseURL, version))
	stored, err := read(ctx, location)
	if err != nil && request.Manifest == "" {
		err = fmt.Errorf("%w; check `version`, or set `manifest` to a copy", err)
	}
	if err != nil {
		problems.Add("manifest", err)
		return nil
	}
	// A checkout or an editor may have changed the line ends, which changes nothing that is installed.
	text := fetch.LF(fetch.Text(stored))
	shown := fetch.Redact(location)
	digests := []string{digest(stored), digest(text)}
	release := releaseWith(digests...)
	switch {
	case wanted != "" && !slices.Contains(digests, wanted):
		problems.Addf("manifestSha256", "%s has the SHA-256 %s, not %s; check where the file comes from", shown, digests[0], wanted)
	case release != "" && release != version && (request.Version != "" || request.Manifest == ""):
		problems.Addf("version", "%s is the installer of ORC %s, not of %s; make `version` and `manifest` agree", shown, release, version)
	case wanted != "", !fetch.IsURL(location), release != "":
		return Parse(shown, text, problems)
	case releases[version] != "":
		problems.Addf("manifest", "%s has the SHA-256 %s, not that of ORC %s, %s; if you trust this file, set `manifestSha256`",
			shown, digests[0], version, releases[version])
	default:
		problems.Addf("manifestSha256", "is required for any version other than %s; %s now has the SHA-256 %s",
			BuiltIn(), shown, digests[0])
	}
	return nil
}

func digest(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}
