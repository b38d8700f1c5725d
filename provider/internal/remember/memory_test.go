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
	old := pair("a", "old")
	for name, c := range map[string]struct{ remembered, offered, want property.Map }{
		"the first value is taken":         {property.Map{}, pair("a", "new"), pair("a", "new")},
		"an empty memory holds nothing":    {pair("a", ""), pair("a", "new"), pair("a", "new")},
		"the same key keeps its value":     {old, pair("a", "new"), old},
		"also against an unknown one":      {old, pair("a", "?"), old},
		"also when the source has gone":    {old, pair("a", ""), old},
		"a new key takes the new value":    {old, pair("b", "new"), pair("b", "new")},
		"or waits for it":                  {old, pair("b", "?"), pair("b", "?")},
		"a failed look-up loses nothing":   {old, pair("b", ""), old},
		"an unknown key decides nothing":   {old, pair("?", "new"), pair("?", "new")},
		"renewing takes the new value":     {old, renewing(pair("a", "new")), pair("a", "new")},
		"renewing with none loses nothing": {old, renewing(pair("a", "")), old},
		"a secret stays one":               {secret(old), pair("a", ""), secret(old)},
		"a value can become secret":        {old, secret(pair("a", "new")), secret(old)},
	} {
		assert.Equal(t, c.want.AsMap(), choose(c.remembered, c.offered).AsMap(), name)
	}
}
