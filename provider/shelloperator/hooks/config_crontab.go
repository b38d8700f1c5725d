package hooks

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/openstackx/pulumi-openstackx/provider/internal/fetch/yamlfile"
)

// shell-operator's cron library cannot do the check: it prints what it refuses, and never returns from */0.

type cronField struct {
	first, last int
	names       []string
}

var (
	cronFields = []cronField{
		{0, 59, nil}, {0, 59, nil}, {0, 23, nil}, {1, 31, nil},
		{1, 12, strings.Fields("jan feb mar apr may jun jul aug sep oct nov dec")},
		{0, 6, strings.Fields("sun mon tue wed thu fri sat")},
	}
	cronTerm      = regexp.MustCompile(`^(?:[*?]|(\w+)(?:-(\w+))?)(?:/0*[1-9]\d*)?$`)
	cronShorthand = strings.Fields("@yearly @annually @monthly @weekly @daily @midnight @hourly")
)

func checkCrontab(node *yamlfile.Node) {
	fields := strings.Fields(node.Text())
	if len(fields) > 0 && strings.HasPrefix(fields[0], "TZ=") {
		fields = fields[1:]
	}
	text := strings.Join(fields, " ")
	_, err := time.ParseDuration(strings.TrimPrefix(text, "@every "))
	switch {
	case node == nil, isComputed(node), slices.Contains(cronShorthand, text), strings.HasPrefix(text, "@every ") && err == nil:
	case strings.HasPrefix(text, "@"):
		node.Errorf("%q is not a schedule; use %s, or @every with a duration such as 90m", text, strings.Join(cronShorthand, ", "))
	case len(fields) != 5 && len(fields) != 6:
		node.Errorf("%q has %d fields; it needs 5, or 6 with seconds first", node.Text(), len(fields))
	default:
		for i, field := range cronFields[6-len(fields):] {
			for term := range strings.SplitSeq(fields[i], ",") {
				if !field.allows(term) {
					node.Errorf("%q is not valid in field %d, whose range is %d to %d", term, i+1, field.first, field.last)
				}
			}
		}
	}
}

func (f cronField) allows(term string) bool {
	parts := cronTerm.FindStringSubmatch(term)
	if parts == nil {
		return false
	}
	bounds := []int{f.first}
	for _, bound := range slices.DeleteFunc(parts[1:], func(bound string) bool { return bound == "" }) {
		number, err := strconv.Atoi(bound)
		if err != nil {
			number = f.first + slices.Index(f.names, strings.ToLower(bound))
		}
		bounds = append(bounds, number)
	}
	return slices.IsSorted(append(bounds, f.last))
}
