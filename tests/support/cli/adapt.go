package cli

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/stretchr/testify/require"
)

// Adapt replaces text in a file of the project, by pairs of old and new. The file must have each old text.
func (s *Stack) Adapt(name string, pairs ...string) {
	s.t.Helper()
	text, err := os.ReadFile(filepath.Join(s.Dir, name))
	require.NoError(s.t, err)
	for i := 0; i < len(pairs); i += 2 {
		require.Contains(s.t, string(text), pairs[i], name)
	}
	s.WriteFile(name, strings.NewReplacer(pairs...).Replace(string(text)))
}
