// Package rbac works out the minimal permissions of an operator's ServiceAccount.
package rbac

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	rbacv1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/rbac/v1"

	"github.com/openstackx/pulumi-openstackx/provider/internal/component/problem"
	"github.com/openstackx/pulumi-openstackx/provider/internal/kube"
	"github.com/openstackx/pulumi-openstackx/provider/shelloperator/hooks"
)

// ClusterWide stands for the whole cluster in a list of namespaces.
const ClusterWide = "*"

// A Rule is one that the user wrote. Without APIGroups, each resource is in the group of its kind.
type Rule struct{ Resources, Verbs, APIGroups, ResourceNames, Namespaces []string }

// Grants are the rules of the operator's roles, by namespace.
type Grants map[string][]rbacv1.PolicyRule

// A Planner turns bindings and rules into grants.
type Planner struct {
	// Namespace is the operator's own.
	Namespace string
	// Known are the kinds that need no look-up, and InCluster returns the others.
	Known     []Kind
	InCluster func() ([]Kind, error)
	// Served maps the API groups to their versions in the cluster. It returns nil if they are not known.
	Served   func() map[string][]string
	Problems *problem.List
}

// Plan returns the same grants for any order of its arguments.
func (p Planner) Plan(watches []hooks.Watch, rules []Rule) Grants {
	grants, rules := Grants{}, slices.Clone(rules)
	for i := range rules {
		if len(rules[i].Namespaces) == 0 {
			rules[i].Namespaces = []string{p.Namespace}
		}
		p.addRule(fmt.Sprintf("rules[%d]", i), rules[i], grants)
	}
	for _, watch := range watches {
		p.addWatch(watch, rules, grants)
	}
	for namespace, granted := range grants {
		slices.SortFunc(granted, func(a, b rbacv1.PolicyRule) int { return cmp.Compare(sortKey(a), sortKey(b)) })
		grants[namespace] = slices.CompactFunc(granted, func(a, b rbacv1.PolicyRule) bool { return sortKey(a) == sortKey(b) })
	}
	return grants
}

func sortKey(rule rbacv1.PolicyRule) string {
	return fmt.Sprintf("%q %q %q %q", rule.ApiGroups, rule.Resources, rule.Verbs, rule.ResourceNames)
}

func (g Grants) add(namespaces []string, rule rbacv1.PolicyRule) {
	for _, namespace := range namespaces {
		g[namespace] = append(g[namespace], rule)
	}
}

func listAndWatch(group, plural string) rbacv1.PolicyRule {
	return rbacv1.PolicyRule{ApiGroups: []string{group}, Resources: []string{plural}, Verbs: []string{"list", "watch"}}
}

func watchedNamespaces(watch hooks.Watch) []string {
	if watch.ByLabel || len(watch.Namespaces) == 0 {
		return []string{ClusterWide}
	}
	return watch.Namespaces
}

func (p Planner) addWatch(watch hooks.Watch, rules []Rule, grants Grants) {
	if watch.ByLabel {
		grants.add([]string{ClusterWide}, listAndWatch("", "namespaces"))
	}
	inGroup := func(kind Kind) bool { return watch.APIVersion == "" || kind.Group == groupOf(watch.APIVersion) }
	found := findKinds(p.Known, watch.Kind, inGroup)
	if len(found) == 0 {
		if slices.ContainsFunc(rules, func(rule Rule) bool { return rule.covers(watch) }) {
			return
		}
		installed, err := p.InCluster()
		found = findKinds(installed, watch.Kind, inGroup)
		if len(found) == 0 {
			p.reportUnknown(watch, installed, err)
			return
		}
	}
	switch kind := found[0]; {
	case len(found) > 1:
		p.Problems.Addf(watch.Place, "both %s and %s have the kind %q; add `apiVersion`", kind.Group, found[1].Group, watch.Kind)
	case watch.APIVersion != "" && kind.Versions != nil && !slices.Contains(kind.Versions, path.Base(watch.APIVersion)):
		p.Problems.Addf(watch.Place, "%s is not served as %s; its versions are %s",
			watch.Kind, watch.APIVersion, problem.Choice(kind.Versions))
	case watch.APIVersion != "" && kind.Versions == nil && !p.isServed(watch.APIVersion):
		p.Problems.Addf(watch.Place, "the cluster does not serve %s, so the binding could never fire; it has %s",
			watch.APIVersion, cmp.Or(strings.Join(p.Served()[kind.Group], " and "), "no version of that group"))
	case !kind.Namespaced && (watch.ByLabel || len(watch.Namespaces) > 0):
		p.Problems.Addf(watch.Place, "%s are cluster-scoped; remove `namespace` from the binding", kind.Plural)
	default:
		grants.add(watchedNamespaces(watch), listAndWatch(kind.Group, kind.Plural))
	}
}

func (p Planner) isServed(apiVersion string) bool {
	return p.Served() == nil || slices.Contains(p.Served()[groupOf(apiVersion)], apiVersion)
}

func has(list []string, word string) bool {
	return slices.Contains(list, word) || slices.Contains(list, "*")
}

// ReadSecrets tells whether the grants let a hook see the content of a Secret.
func (g Grants) ReadSecrets() bool {
	return slices.ContainsFunc(slices.Concat(slices.Collect(maps.Values(g))...), func(rule rbacv1.PolicyRule) bool {
		reads := has(rule.Verbs, "get") || has(rule.Verbs, "list") || has(rule.Verbs, "watch")
		return reads && has(rule.ApiGroups, "") && has(rule.Resources, "secrets")
	})
}

// covers tells whether the rule grants a binding whose plural is unknown. The stem matches Policy to policies.
func (r Rule) covers(watch hooks.Watch) bool {
	for _, namespace := range watchedNamespaces(watch) {
		if !has(r.Namespaces, namespace) {
			return false
		}
	}
	stem := strings.TrimSuffix(strings.ToLower(watch.Kind), "y")
	return has(r.APIGroups, groupOf(watch.APIVersion)) && has(r.Verbs, "list") && has(r.Verbs, "watch") &&
		slices.ContainsFunc(r.Resources, func(resource string) bool { return resource == "*" || strings.HasPrefix(resource, stem) })
}

func (p Planner) reportUnknown(watch hooks.Watch, installed []Kind, lookUpErr error) {
	kinds, names := slices.Concat(p.Known, installed), []string{}
	for _, kind := range kinds {
		names = append(names, kind.Aliases[0])
	}
	hint := "add its CRD to `crds`. If something else installs the CRD, give the binding an `apiVersion` " +
		"and allow list and watch in `rules`, in all the namespaces that it watches"
	if elsewhere := findKinds(kinds, watch.Kind, func(Kind) bool { return true }); len(elsewhere) > 0 {
		hint = fmt.Sprintf("there is one in the API group %q: fix `apiVersion`, or %s", elsewhere[0].Group, hint)
	} else if nearest := problem.Nearest(watch.Kind, names); nearest != "" {
		hint = fmt.Sprintf("did you mean %q? Otherwise %s", nearest, hint)
	}
	if lookUpErr != nil {
		hint += fmt.Sprintf(" (the cluster's CRDs could not be listed: %s)", lookUpErr)
	}
	p.Problems.Addf(watch.Place, "unknown kind %q; %s", strings.TrimSpace(watch.APIVersion+" "+watch.Kind), hint)
}

var verbs = []string{
	"get", "list", "watch", "create", "update", "patch", "delete", "deletecollection",
	"approve", "attest", "bind", "escalate", "impersonate", "sign", "use", "*",
}

// addRule reports rules that Kubernetes would accept although they grant nothing.
func (p Planner) addRule(place string, rule Rule, grants Grants) {
	if len(rule.Verbs) == 0 || len(rule.Resources) == 0 {
		p.Problems.Addf(place, "needs `resources` and `verbs`")
	}
	for _, verb := range rule.Verbs {
		if !slices.Contains(verbs, verb) {
			p.Problems.Addf(place+".verbs", "%q is not a Kubernetes verb; %s", verb, problem.Hint(verb, verbs))
		}
	}
	for _, namespace := range rule.Namespaces {
		if namespace != ClusterWide && namespace != p.Namespace && !kube.IsDNSLabel(namespace) {
			p.Problems.Addf(place+".namespaces", "%q is not a valid namespace name; use %q for the whole cluster",
				namespace, ClusterWide)
		}
	}
	inGroups := func(kind Kind) bool { return len(rule.APIGroups) == 0 || slices.Contains(rule.APIGroups, kind.Group) }
	for _, resource := range rule.Resources {
		name, _, _ := strings.Cut(resource, "/")
		granted := rbacv1.PolicyRule{
			ApiGroups: rule.APIGroups, Resources: []string{resource}, Verbs: rule.Verbs, ResourceNames: rule.ResourceNames,
		}
		found := findKinds(p.Known, name, inGroups)
		switch {
		case len(rule.APIGroups) == 0 && len(found) != 1:
			p.Problems.Addf(place+".apiGroups",
				"is required, because %q does not match exactly one built-in resource or CRD", name)
		case len(found) == 0:
		case found[0].Plural != name:
			p.Problems.Addf(place+".resources", "a rule needs the lower-case plural; write %q instead of %q",
				found[0].Plural, name)
		case !found[0].Namespaced && !slices.Contains(rule.Namespaces, ClusterWide):
			p.Problems.Addf(place+".namespaces", "%s are cluster-scoped, so the rule needs `namespaces: [%q]`",
				name, ClusterWide)
		case len(rule.APIGroups) == 0:
			granted.ApiGroups = []string{found[0].Group}
		}
		grants.add(rule.Namespaces, granted)
	}
}
