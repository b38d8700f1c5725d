package conformance

import (
	"fmt"
	"slices"
	"strings"

	"github.com/openstackx/pulumi-openstackx/provider/internal/catalog/scs"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component/problem"
)

var (
	flavorStandards = []string{"SCS-0100", "SCS-0103"}
	imageStandards  = []string{"SCS-0102", "SCS-0104"}
	imageDrafts     = []string{scs.ImageMetadataDraft, scs.StandardImagesDraft}
	// stableVersions are what a standard's name means without a version.
	stableVersions = map[string]string{"SCS-0100": "v3", "SCS-0102": "v1", "SCS-0103": "v1", "SCS-0104": "v1"}
)

// chosenStandards returns the names that findings carry: a draft's has its version, and a stable standard's has none.
func chosenStandards(given []string) ([]string, error) {
	if len(given) == 0 {
		return slices.Concat(flavorStandards, imageStandards), nil
	}
	known := map[string]string{}
	for standard, version := range stableVersions {
		known[standard], known[standard+"-"+version] = standard, standard
	}
	for _, draft := range imageDrafts {
		known[draft] = draft
	}
	var problems problem.List
	standards := make([]string, len(given))
	for i, name := range given {
		// SCS itself writes both scs-0102-v2 and SCS-0102 v2.
		spelt := strings.Replace(strings.ToUpper(strings.Join(strings.Fields(name), "-")), "-V", "-v", 1)
		standards[i] = known[spelt]
		if standards[i] == "" {
			problems.Addf(fmt.Sprintf("standards[%d]", i), "%q is not a standard that can be checked; available: %s, and the drafts %s",
				name, problem.Choice(slices.Concat(flavorStandards, imageStandards)), problem.Choice(imageDrafts))
		}
	}
	return standards, problems.Err()
}
