package remember

import (
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/property"
	"github.com/stretchr/testify/assert"
)

func TestChoose(t *testing.T) {
	pair := func(key, value string) property.Map {
		field := func(text string) property.Value {
			if text == "?" {
				return property.New(property.Computed)
			}
			return property.New(text)
		}
		return property.NewMap(map[string]property.Value{"key": field(key), "value": field(value)})
	}
	secret := func(m property.Map) property.Map { return m.Set("value", m.Get("value").WithSecret(true)) }
	renewing := func(m property.Map) property.Map { return m.Set("renew", property.New(true)) }
	on := func(server string, m property.Map) property.Map { return m.Set("usedBy", property.New(server)) }
	after := func(earlier, m property.Map) property.Map {
		return m.Set("earlierKey", earlier.Get("key")).Set("earlierValue", earlier.Get("value"))
	}
	amending := func(value string) property.Map {
		return pair(`{"n":2}`, value).Set("amends", property.New(`{"site":"x"}`))
	}
	team := pair(`{"n":1,"site":"x"}`, `{"ada":["A"],"bob":["B"],"cy":["C"]}`)
	narrowing := func(key, value string) property.Map { return pair(key, value).Set("narrows", property.New(true)) }
	two, one := pair("a", `{"ada":["A","B"]}`), pair("a", `{"ada":["B"]}`)
	old := pair("a", "old")
	undecided := after(pair("?", "?"), pair("?", "?")).Set("usedBy", property.New(property.Computed))
	changed := on("s1", after(secret(old), pair("b", "new")))
	for name, c := range map[string]struct{ remembered, offered, want property.Map }{
		"the first value is taken":         {property.Map{}, pair("a", "new"), pair("a", "new")},
		"an empty memory holds nothing":    {pair("a", ""), pair("a", "new"), pair("a", "new")},
		"the same key keeps its value":     {old, pair("a", "new"), old},
		"also against an unknown one":      {old, pair("a", "?"), old},
		"also when the source has gone":    {old, pair("a", ""), old},
		"a new key takes the new value":    {old, pair("b", "new"), pair("b", "new")},
		"or waits for it":                  {old, pair("b", "?"), pair("b", "?")},
		"a failed look-up loses nothing":   {old, pair("b", ""), old},
		"an unknown key decides nothing":   {old, pair("?", "new"), undecided},
		"renewing takes the new value":     {old, renewing(pair("a", "new")), pair("a", "new")},
		"renewing with none loses nothing": {old, renewing(pair("a", "")), old},
		"a secret stays one":               {secret(old), pair("a", ""), secret(old)},
		"a value can become secret":        {old, secret(pair("a", "new")), secret(old)},

		"renewing may depend on the value": {old, renewing(pair("a", "new")).Set("renewIf", property.New("^old$")), pair("a", "new")},
		"and is then skipped for another":  {old, renewing(pair("a", "new")).Set("renewIf", property.New("^x$")), old},

		"gaps are filled or emptied":    {team, amending(`{"ada":null,"bob":[],"eve":["E"]}`), pair(`{"n":2}`, `{"ada":["A"],"bob":[],"eve":["E"]}`)},
		"a new entry cannot be missing": {team, amending(`{"eve":null}`), team},
		"nor can it be empty":           {team, amending(`{"eve":[]}`), team},
		"another key fills nothing":     {team, amending(`{"ada":null}`).Set("amends", property.New(`{"site":"y"}`)), team},
		"an empty memory fills nothing": {property.Map{}, amending(`{"ada":null}`), pair(`{"n":2}`, "")},

		"a list loses entries and gains none": {secret(two), narrowing("a", `{"ada":["B","C"]}`), secret(one)},
		"it may lose them all":                {two, narrowing("a", `{"ada":[]}`), pair("a", `{"ada":[]}`)},
		"but none to a gap":                   {two, narrowing("a", `{"ada":null}`), two},
		"nor to a failed run":                 {two, narrowing("a", ""), two},
		"going back brings none back":         {on("s1", after(two, pair("b", "{}"))), on("s1", narrowing("a", `{"ada":["B"]}`)), one},

		"a server alone changes nothing":      {old, on("s1", pair("a", "new")), old},
		"a change keeps what the server has":  {secret(old), on("s1", pair("b", "new")), changed},
		"so does a second one":                {changed, on("s1", pair("c", "x")), on("s1", after(secret(old), pair("c", "x")))},
		"going back finds it":                 {changed, on("s1", pair("a", "x")), secret(old)},
		"also when its source has gone":       {changed, on("s1", pair("a", "")), secret(old)},
		"not once the server has gone":        {changed, pair("a", "x"), pair("a", "x")},
		"nor once it was replaced":            {changed, on("s2", pair("a", "x")), on("s2", after(pair("b", "new"), pair("a", "x")))},
		"the run after a replacement is idle": {changed, on("s2", pair("b", "x")), changed},
	} {
		assert.Equal(t, c.want.AsMap(), choose(c.remembered, c.offered).AsMap(), name)
	}
}
