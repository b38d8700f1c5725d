package server

import (
	"net/netip"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/openstackx/pulumi-openstackx/provider/internal/component/input"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component/problem"
)

func TestParsePrefix(t *testing.T) {
	for text, want := range map[string]string{
		" 198.51.100.7\n":         "198.51.100.7/32",
		"198.51.100.0/24":         "198.51.100.0/24",
		"2001:DB8:0:0::1":         "2001:db8::1/128",
		"2001:0db8::/48":          "2001:db8::/48",
		"::ffff:198.51.100.0/120": "198.51.100.0/24",
		"0.0.0.0":                 "0.0.0.0/32",
	} {
		assert.Equal(t, want, parsePrefix(text).String())
	}
	for _, text := range []string{"", "any", "10.0.0/8", "010.0.0.1", "10.0.0.0/33", "fe80::1%eth0", "10.0.0.1, 10.0.0.2", "example.org"} {
		assert.False(t, parsePrefix(text).IsValid(), text)
	}
}

func TestHostBitsAreRefusedWithBothSpellings(t *testing.T) {
	for text, want := range map[string]string{
		"198.51.100.7/2":          "write 198.51.100.7/32 for that one host, or 192.0.0.0/2 to admit",
		"198.51.100.7/0":          "or 0.0.0.0/0 to admit",
		"2001:db8::1/12":          "write 2001:db8::1/128 for that one host, or 2000::/12 to admit",
		"::ffff:198.51.100.7/120": "write 198.51.100.7/32 for that one host, or 198.51.100.0/24 to admit",
	} {
		var problems problem.List
		assert.Empty(t, ParseClients(input.Of([]string{text}), true, &problems).V)
		assert.ErrorContains(t, problems.Err(), want)
	}
	var problems problem.List
	ParseClients(input.Derive([]string{"198.51.100.7/2"}, input.Meta{Secret: true}), true, &problems)
	assert.NotRegexp(t, `19\d`, problems.Err().Error())
	assert.False(t, ParseRange(new(input.Of("10.1.2.0/16")), 8, 28, &problems).V.IsValid())
	assert.ErrorContains(t, problems.Err(), "write 10.1.0.0/16 for that whole range")
}

func TestCoverInternet(t *testing.T) {
	for text, want := range map[string]bool{
		"0.0.0.0/0":                       true,
		"10.0.0.0/8 ::/0":                 true,
		"2000::/3":                        true,
		"0.0.0.0/1 128.0.0.0/1":           true,
		"0.0.0.0/1 0.0.0.0/2 64.0.0.0/2":  false,
		"10.0.0.0/8 2001:db8::/32 ::/128": false,
		"":                                false,
	} {
		var ranges []netip.Prefix
		for word := range strings.FieldsSeq(text) {
			ranges = append(ranges, netip.MustParsePrefix(word))
		}
		assert.Equal(t, want, coverInternet(ranges), text)
	}
}

func FuzzParsePrefix(f *testing.F) {
	f.Add("10.1.2.3/8")
	f.Add("::ffff:1.2.3.4/100")
	f.Fuzz(func(t *testing.T, text string) {
		if first := parsePrefix(text); first.IsValid() {
			require.Equal(t, first, parsePrefix(first.String()))
		}
	})
}
