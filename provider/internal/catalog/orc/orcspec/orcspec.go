// Package orcspec has the limits of the OpenStack Resource Controller's API, v2.4 to v2.6, and turns an image into
// the `spec.resource` of an ORC object.
package orcspec

import (
	"strings"
	"unicode/utf8"

	"github.com/openstackx/pulumi-openstackx/provider/internal/component/problem"
)

// A Resource is an ORC object's spec.resource. It holds only maps, slices of any, and scalars.
type Resource = map[string]any

// Unsupported reports something that the user asked for and ORC has no field for.
func Unsupported(place, what string, problems *problem.List) {
	problems.Addf(place, "the orc back end does not support %s; remove it, or put this entry in a catalog without `orc`", what)
}

// CheckName reports a flavor's or an image's name that ORC would refuse.
func CheckName(place, name string, problems *problem.List) {
	checkLength(place, "a name", name, 255, problems)
	if strings.Contains(name, ",") {
		Unsupported(place, "a comma in a name", problems)
	}
}

func checkLength(place, what, text string, most int, problems *problem.List) {
	if length := utf8.RuneCountInString(text); length == 0 || length > most {
		problems.Addf(place, "ORC accepts %s of 1 to %d characters, not %d", what, most, length)
	}
}
