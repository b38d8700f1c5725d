package hooks

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/openstackx/pulumi-openstackx/provider/internal/component/problem"
)

var (
	numberKeys = []string{"onStartup", "executionBurst"}
	boolKeys   = []string{"allowFailure", "executeHookOnSynchronization", "waitForSynchronization", "keepFullObjectsInMemory"}
)

// checkTypes reads a configuration with shell-operator's own YAML library, for which 1.10, on and y are not strings.
// Its schema converts no value, and allows no empty one.
func checkTypes(name, text string, problems *problem.List) {
	var config any
	if err := yaml.Unmarshal([]byte(text), &config); err != nil {
		problems.Addf(name, "shell-operator cannot read this configuration: %s", err)
		return
	}
	var check func(at, key string, value any)
	check = func(at, key string, value any) {
		report := func(message string) { problems.Addf(name, "%s: %s", strings.TrimPrefix(at, "."), message) }
		text, isText := value.(string)
		_, isBool := value.(bool)
		_, isNumber := value.(float64)
		entries, isMap := value.(map[string]any)
		items, isList := value.([]any)
		switch {
		case value == nil:
			report("is empty; give it a value or remove it")
		case strings.ContainsAny(text, "$`"):
		case slices.Contains(boolKeys, key):
			if !isBool {
				report("must be true or false, without quotes")
			}
		case slices.Contains(numberKeys, key):
			if !isNumber {
				report("must be a whole number, without quotes")
			}
		case isMap:
			for _, inner := range slices.Sorted(maps.Keys(entries)) {
				if key == "matchLabels" {
					check(at+"."+inner, "", entries[inner])
				} else {
					check(at+"."+inner, inner, entries[inner])
				}
			}
		case isList:
			for i, item := range items {
				check(fmt.Sprintf("%s[%d]", at, i), key, item)
			}
		case !isText:
			report("must be a string; put it in quotes")
		}
	}
	check("", "", config)
}
