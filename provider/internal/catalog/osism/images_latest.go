package osism

import (
	"errors"
	"slices"
	"strings"

	"github.com/openstackx/pulumi-openstackx/provider/internal/fetch"
)

// FollowingLatest returns the definition with the publisher's current build in place of its versions.
// If it names none that can be followed, it is returned as it is, with the reason.
func (i Image) FollowingLatest() (Image, error) {
	switch {
	case len(i.Versions) == 0 || slices.ContainsFunc(i.Versions, func(v ImageVersion) bool { return v.Version == "latest" }):
		return i, nil
	case !i.Multi:
		return i, errors.New("each of its versions has a name of its own")
	case !fetch.IsURL(i.LatestURL) || !fetch.IsURL(i.LatestChecksumsURL):
		return i, errors.New("it lacks an HTTP(S) latest_url or latest_checksum_url")
	case strings.Contains(i.LatestURL, "HEREBE"): // starts a regular expression for OSISM's update script
		return i, errors.New("its latest_url is a pattern, not an address")
	}
	last := i.Versions[len(i.Versions)-1]
	i.Versions = []ImageVersion{{
		Place: i.Place, Version: "latest", URL: i.LatestURL, ChecksumsURL: i.LatestChecksumsURL,
		Visibility: last.Visibility, OSVersion: last.OSVersion, Hidden: last.Hidden, Meta: last.Meta,
	}}
	return i, nil
}
