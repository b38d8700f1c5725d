package images

import (
	"fmt"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/property"
	"github.com/stretchr/testify/assert"

	"github.com/openstackx/pulumi-openstackx/provider/internal/component"
)

// outputsWith takes images as "label" or "label:state". The first has the name unless it is rejected. A label that ends
// in + is yet to be uploaded.
func outputsWith(images string) property.Map {
	outputs := map[string]property.Value{}
	var all []property.Value
	for i, text := range strings.Fields(images) {
		label, state, _ := strings.Cut(text, ":")
		fields := map[string]property.Value{"id": property.New("id" + label), "version": property.New(label), "state": property.New(state)}
		if strings.HasSuffix(label, "+") {
			fields["id"], fields["version"] = property.New(property.Computed), property.New(property.Computed)
		}
		all = append(all, property.New(fields))
		if i == 0 && state != "rejected" {
			outputs["current"] = property.New(fields)
		}
	}
	outputs["images"] = property.New(all)
	return property.NewMap(outputs)
}

func TestWhatAPreviewSaysOfASeries(t *testing.T) {
	for _, c := range []struct {
		op                  component.Op
		before, after, want string
	}{
		{component.Create, "", "1+", "Publishes x"},
		{component.Create, "", "1", "Takes over x"},
		{component.Update, "2 1", "3+ 2", "Deletes 1 of x; Publishes a new build of x"},
		{component.Update, "2 1", "1 2:rejected", "Rejects and hides 2 of x; Makes 1 of x current"},
		{component.Update, "1", "1:rejected", "Rejects and hides 1 of x; Leaves x without a build"},
		{component.Update, "1", "1:withdrawn", "Withdraws x"},
		{component.Update, "1", "", "Deletes 1 of x; Withdraws x"},
		{component.Update, "1:withdrawn", "1", "Makes 1 of x current"},
		{component.Update, "1 2:withheld", "2+ 1", "Publishes a new build of x"},
		{component.Update, "2", "2 1+", "Adds older builds to x"},
		{component.Update, "1", "1", "Updates x in place"},
	} {
		var said []string
		step := component.Step{Op: c.op, Name: "x", OldOutputs: outputsWith(c.before), NewOutputs: outputsWith(c.after)}
		noteChanges(step, func(kind change, subject string) { said = append(said, fmt.Sprintf(kind.format, subject)) })
		assert.Regexp(t, "^"+strings.ReplaceAll(c.want, ";", "[^;]*;")+"[^;]*$", strings.Join(said, "; "))
	}
}

func TestNamesStayTextInTheReport(t *testing.T) {
	const name = "<b>a</b> | [x](https://h) *y*\n# z"
	page := report(map[string][]ImageBuild{name: {{Version: "1|2", State: "current"}}, "gone": {}}, map[string]string{"gone": "2026-01-01"})
	assert.Contains(t, page, `## &lt;b&gt;a&lt;/b&gt; \| \[x\](https\://h) \*y\* \# z`+"\n")
	assert.Contains(t, page, `| 1\|2 | current | – |`)
	assert.Contains(t, page, "## gone\n\nEnd of life: 2026-01-01.\n\nThere is no image of this name.\n")
}
