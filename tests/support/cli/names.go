package cli

import "strings"

// ResourceNames returns the names of the state's resources, other than providers.
func (s *Stack) ResourceNames() (names []string) {
	s.t.Helper()
	for _, resource := range s.Resources() {
		if urn := resource.String("urn"); !strings.HasPrefix(resource.String("type"), "pulumi:providers:") {
			names = append(names, urn[strings.LastIndex(urn, "::")+2:])
		}
	}
	return names
}
