package examples

import (
	"flag"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/openstackx/pulumi-openstackx/tests/support/lab"
	"github.com/openstackx/pulumi-openstackx/tests/support/programs"
)

var update = flag.Bool("update", false, "copy the files into the pages that show them")

// shownFile matches a comment with a path from the checkout's root, and the fenced block after it.
var shownFile = regexp.MustCompile("(?ms)^(<!-- (\\S+) -->\n+```\\w*\n).*?^```$")

func TestPagesShowTheirFiles(t *testing.T) {
	t.Parallel()
	pages, err := filepath.Glob(lab.Path("docs/*.md"))
	require.NoError(t, err)
	shown := map[string]bool{}
	for _, page := range append(pages, lab.Path("README.md")) {
		text := programs.Read(t, page)
		want := shownFile.ReplaceAllStringFunc(text, func(block string) string {
			parts := shownFile.FindStringSubmatch(block)
			shown[parts[2]] = true
			return parts[1] + programs.Read(t, lab.Path(parts[2])) + "```"
		})
		assert.Len(t, shownFile.FindAllString(text, -1), strings.Count(text, "<!-- examples/"), "%s names a file and has no block for it", page)
		if *update {
			require.NoError(t, os.WriteFile(page, []byte(want), 0o644))
		} else {
			assert.Equal(t, want, text, "%s is out of date; run go test ./tests/e2e/examples -run TestPages -update", page)
		}
	}

	for _, name := range programs.Examples(t) {
		for _, file := range []string{"Pulumi.yaml", "__main__.py", "main.go"} {
			assert.True(t, shown["examples/"+name+"/"+file], "no page shows examples/%s/%s", name, file)
		}
	}
}
