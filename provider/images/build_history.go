package images

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/internals"

	"github.com/openstackx/pulumi-openstackx/provider/images/series"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component/input"
)

// A history has each name's builds, the current one first.
type history map[string]input.Value[[]ImageBuild]

func buildsOf(images []series.Image, currentID string) []ImageBuild {
	builds := []ImageBuild{}
	for _, image := range images {
		state := retiredState
		if image.ID == currentID {
			state = currentState
		}
		builds = append(builds, ImageBuild{
			ID: image.ID, Name: image.Name, Version: image.Version, Checksum: image.Checksum, BuildDate: image.Built,
			Published: image.Published, Signer: image.Signer, BootTest: image.BootTest, State: cmp.Or(image.State, state),
		})
	}
	return builds
}

const currentState, retiredState = "current", "retired"

// addSole is for the back ends that have one image of each name.
func (h history) addSole(c *component.Context, e entry, id pulumi.StringInput) {
	v := e.Versions[0]
	awaited, err := internals.UnsafeAwaitOutput(c.Context.Context(), id.ToStringOutput())
	build := ImageBuild{Name: e.Name, Version: v.Label.V, Checksum: v.digest().V.String(), BuildDate: v.BuildDate.V, State: currentState}
	build.ID, _ = awaited.Value.(string)
	// If the child has failed, the run fails with its error.
	h[e.Name] = input.Derive([]ImageBuild{build}, v.Label, v.digest(), v.BuildDate,
		input.Meta{Unknown: err != nil || !awaited.Known, Secret: awaited.Secret})
}

// outputs returns the history and the report. Both are unknown, or secret, if any name's builds are.
func (h history) outputs(entries []entry) (ImageBuildsMapInput, pulumi.StringInput) {
	builds, ends := map[string][]ImageBuild{}, map[string]string{}
	var origins, ofEnds []input.Origin
	for name, value := range h {
		builds[name] = value.V
		origins = append(origins, input.Meta{Unknown: value.Unknown, Secret: value.Secret})
	}
	for _, e := range entries {
		ends[e.Name] = e.EndOfLife.V
		ofEnds = append(ofEnds, e.EndOfLife)
	}
	all := input.Derive(builds, origins...)
	return all.Output().(ImageBuildsMapOutput), input.String(input.Derive(report(builds, ends), append(ofEnds, all)...))
}

// report does not depend on the day on which it is made, so it changes only when an image does.
func report(builds map[string][]ImageBuild, ends map[string]string) string {
	var page strings.Builder
	page.WriteString("# Images\n")
	for _, name := range slices.Sorted(maps.Keys(builds)) {
		fmt.Fprintf(&page, "\n## %s\n\n", asText(name))
		if ends[name] != "" {
			fmt.Fprintf(&page, "End of life: %s.\n\n", ends[name])
		}
		if len(builds[name]) == 0 {
			page.WriteString("There is no image of this name.\n")
			continue
		}
		page.WriteString("| Version | State | Built | Published | Boot test | ID | Digest | Signed by |\n|---|---|---|---|---|---|---|---|\n")
		for _, b := range builds[name] {
			day, _, _ := strings.Cut(b.Published, "T")
			for _, cell := range []string{b.Version, b.State, b.BuildDate, day, b.BootTest, b.ID, b.Checksum, b.Signer} {
				fmt.Fprintf(&page, "| %s ", cmp.Or(asText(cell), "–"))
			}
			page.WriteString("|\n")
		}
	}
	return page.String()
}

// markup has what Markdown reads as formatting, HTML, a cell's end, or the start of a link that it makes by itself.
var markup = strings.NewReplacer(
	`\`, `\\`, "`", "\\`", "*", `\*`, "_", `\_`, "[", `\[`, "]", `\]`, "|", `\|`, "#", `\#`, "~", `\~`, "$", `\$`, "!", `\!`,
	"<", "&lt;", ">", "&gt;", "&", "&amp;", "@", `\@`, "://", `\://`, "www.", `www\.`, "\n", " ", "\r", " ",
)

func asText(text string) string { return markup.Replace(text) }
