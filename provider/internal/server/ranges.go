package server

import (
	"fmt"
	"math/big"
	"net/netip"
	"slices"
	"strings"

	"github.com/openstackx/pulumi-openstackx/provider/internal/component/input"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component/problem"
)

// ParseRange reads an IPv4 range, and leaves it in Neutron's spelling. The result is not valid if text is absent,
// unknown or wrong.
func ParseRange(text *input.Value[string], widest, narrowest int, problems *problem.List) input.Value[netip.Prefix] {
	prefix := parsePrefix(text.V)
	switch {
	case !text.Known():
	case !prefix.Addr().Is4() || prefix.Bits() < widest || prefix.Bits() > narrowest:
		problems.Addf(text.Path, "%q is not an IPv4 range from /%d to /%d; write it like 10.1.0.0/24", *text, widest, narrowest)
		prefix = netip.Prefix{}
	case prefix.Addr().IsLoopback() || prefix.Addr().IsMulticast() || prefix.Addr().IsUnspecified():
		problems.Addf(text.Path, "%q is a loopback, multicast or zero range, which no network can have; "+
			"choose a private one, such as 10.1.0.0/24", *text)
		prefix = netip.Prefix{}
	case prefix != prefix.Masked():
		problems.Addf(text.Path, "%q has host bits set; write %s for that whole range, or give a longer mask",
			*text, input.Derive(prefix.Masked(), *text))
		prefix = netip.Prefix{}
	default:
		text.V = prefix.String()
	}
	return input.Derive(prefix, *text)
}

// ParseClients reads the addresses and ranges that may connect to something.
func ParseClients(texts input.Value[[]string], allowIPv6 bool, problems *problem.List) input.Value[[]netip.Prefix] {
	var ranges []netip.Prefix
	for _, text := range input.Items(texts) {
		prefix := parsePrefix(text.V)
		switch {
		case text.Unknown:
		case !prefix.IsValid():
			problems.Addf(text.Path, "%q is not an IP address or range; write it like 198.51.100.7, 198.51.100.0/24 or 2001:db8::/48", text)
		case !allowIPv6 && !prefix.Addr().Is4():
			problems.Addf(text.Path, "%s is IPv6, and the servers have only IPv4 addresses; remove it", text)
		case prefix != prefix.Masked():
			host := netip.PrefixFrom(prefix.Addr(), prefix.Addr().BitLen())
			problems.Addf(text.Path, "%s has host bits set; write %s for that one host, or %s to admit the whole range",
				text, input.Derive(host, text), input.Derive(prefix.Masked(), text))
		default:
			ranges = append(ranges, prefix)
		}
	}
	return input.Derive(ranges, texts)
}

// ParseAllowedCidrs is [ParseClients] for a service that somebody must be able to reach, such as "SSH".
func ParseAllowedCidrs(
	texts input.Value[[]string], service string, allowIPv6 bool, problems *problem.List,
) (input.Value[[]netip.Prefix], []string) {
	if texts.Known() && len(texts.V) == 0 {
		problems.Addf(texts.Path, "the list is empty, so nobody could reach %s; give your own address or range, "+
			"or 0.0.0.0/0 for the whole internet", service)
	}
	ranges := ParseClients(texts, allowIPv6, problems)
	var warnings []string
	if coverInternet(ranges.V) {
		warnings = append(warnings, texts.Path+": "+service+" is open to the whole internet; list your own ranges if you can")
	}
	return ranges, warnings
}

// parsePrefix returns the range that text names, which is not valid if it names none. A bare address is one host.
func parsePrefix(text string) (prefix netip.Prefix) {
	text = strings.TrimSpace(text)
	if address, err := netip.ParseAddr(text); err == nil {
		text = fmt.Sprintf("%s/%d", address, address.BitLen())
	}
	prefix, _ = netip.ParsePrefix(text)
	if prefix.Addr().Is4In6() && prefix.Bits() >= 96 {
		prefix = netip.PrefixFrom(prefix.Addr().Unmap(), prefix.Bits()-96)
	}
	return prefix
}

// coverInternet tells whether the ranges together contain all of IPv4 or all of global IPv6.
func coverInternet(ranges []netip.Prefix) bool {
	return cover(ranges, netip.MustParsePrefix("0.0.0.0/0")) || cover(ranges, netip.MustParsePrefix("2000::/3"))
}

func cover(ranges []netip.Prefix, whole netip.Prefix) bool {
	size := func(p netip.Prefix) *big.Int {
		return new(big.Int).Lsh(big.NewInt(1), uint(p.Addr().BitLen()-p.Bits()))
	}
	widestFirst := slices.SortedFunc(slices.Values(ranges), func(a, b netip.Prefix) int { return a.Bits() - b.Bits() })
	var counted []netip.Prefix
	total := new(big.Int)
	for _, prefix := range widestFirst {
		if prefix.Overlaps(whole) && !slices.ContainsFunc(counted, prefix.Overlaps) {
			counted = append(counted, prefix)
			total.Add(total, size(prefix))
		}
	}
	return total.Cmp(size(whole)) >= 0
}
