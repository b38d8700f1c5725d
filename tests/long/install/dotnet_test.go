package install

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/openstackx/pulumi-openstackx/tests/support/imagesource"
	"github.com/openstackx/pulumi-openstackx/tests/support/lab"
	"github.com/openstackx/pulumi-openstackx/tests/support/sdks"
)

func TestTheSchemaGeneratesDotNet(t *testing.T) {
	t.Parallel()
	lab.Need(t, "pulumi-language-dotnet")
	command := lab.Command(t, "pulumi", "package", "gen-sdk", "--language", "dotnet", "./schema.json")
	command.Dir, command.Env = t.TempDir(), append(command.Env, "HTTPS_PROXY="+sdks.DeadEnd(t))

	// The generator downloads a logo: Pulumi's own, unless the schema names one.
	text, err := os.ReadFile(lab.Path("schema.json"))
	require.NoError(t, err)
	var schema lab.Object
	require.NoError(t, json.Unmarshal(text, &schema))
	schema["logoUrl"] = imagesource.New(t).Put("logo.png", []byte("logo"))
	text, err = json.Marshal(schema)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(filepath.Join(command.Dir, "schema.json"), text, 0o644))
	lab.Run(t, command)

	for _, component := range []string{"BastionStack", "FlavorCatalog", "ImageCatalog", "OrcBootstrap"} {
		source, err := os.ReadFile(filepath.Join(command.Dir, "sdk/dotnet", component+".cs"))
		require.NoError(t, err)
		assert.Contains(t, string(source), "class "+component+" : global::Pulumi.ComponentResource")
	}
}
