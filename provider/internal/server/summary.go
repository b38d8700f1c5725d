package server

import (
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/property"

	"github.com/openstackx/pulumi-openstackx/provider/internal/component"
)

var nouns = map[string]string{
	"Network": "the network", "Subnet": "the subnet", "Router": "the router", "RouterInterface": "the subnet's link to the router",
	"FloatingIp": "the floating IP", "FloatingIpAssociate": "the floating IP's link to its port",
	"SecGroup": "the security group %s", "Port": "the %s", "PortSecurityGroups": "the security groups of the %s",
}

// Summarise answers for the children of a [Builder].
func Summarise(s *component.Summary) {
	s.Take(component.AnyOp, "LeftoverSweeper", "NetworkGuard")
	s.Take(component.AnyOp&^component.Update, "PortSecurityGroups")
	for _, step := range s.Take(component.Delete|component.Replace, "FloatingIp") {
		s.Sayf(component.Delete, "Releases the floating IP, whose address may never come back")
		if step.Op == component.Replace {
			s.SayEach([]component.Step{{Op: component.Create, Type: step.Type}}, nouns)
		}
	}
	for _, link := range s.Take(component.Delete|component.Replace, "FloatingIpAssociate") {
		afterwards := map[component.Op]string{component.Delete: "none", component.Replace: "this or another one"}[link.Op]
		s.Sayf(component.Interrupt, "Detaches the floating IP, which ends the connections through it, and attaches %s", afterwards)
	}
	steps := s.TakeFunc(func(step component.Step) bool { return nouns[step.Type] != "" })
	for i, step := range steps {
		steps[i].Name = strings.TrimSuffix(strings.TrimSuffix(step.Name, "-groups"), "-group")
	}
	if slices.ContainsFunc(steps, func(step component.Step) bool { return step.Type == "Port" && step.Op == component.Create }) {
		// That a new port is linked up goes without saying.
		steps = slices.DeleteFunc(steps, func(step component.Step) bool {
			return step.Op == component.Create && (step.Type == "RouterInterface" || step.Type == "FloatingIpAssociate")
		})
	}
	s.SayEach(steps, nouns)

	for _, rules := range s.Take(component.AnyOp, "SecurityRules") {
		group := strings.TrimSuffix(rules.Name, "-rules")
		isNew := func(step component.Step) bool {
			return step.Type == "SecGroup" && step.Name == group && step.Op&(component.Create|component.Replace) != 0
		}
		if rules.Op != component.Delete && !slices.ContainsFunc(steps, isNew) {
			summariseRules(s, group, rules)
		}
	}
}

func summariseRules(s *component.Summary, group string, step component.Step) {
	before, after := step.Old.Get("rules"), step.New.Get("rules")
	if !before.IsArray() || !after.IsArray() || after.HasComputed() || before.HasSecrets() || after.HasSecrets() {
		s.Sayf(component.Interrupt, "Sets the rules of the security group %s, and removes any others", group)
		return
	}
	s.SayOf(component.Delete, "Removes %s from the security group "+group, "rule", rulesOnlyIn(before, after))
	s.SayOf(component.Update, "Adds %s to the security group "+group, "rule", rulesOnlyIn(after, before))
}

func rulesOnlyIn(rules, others property.Value) (quoted []string) {
	for _, rule := range rules.AsArray().All {
		if !slices.ContainsFunc(others.AsArray().AsSlice(), func(other property.Value) bool { return other.Equals(rule) }) {
			quoted = append(quoted, `"`+rule.AsString()+`"`)
		}
	}
	return quoted
}
