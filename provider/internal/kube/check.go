package kube

import (
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/openstackx/pulumi-openstackx/provider/internal/component/input"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component/problem"
)

// The checks below report what the API server would refuse, at a point where nothing has been changed yet.

// CheckNamespace reports an input that is not a valid name for a namespace.
func CheckNamespace(name input.Value[string], problems *problem.List) {
	if name.Known() && !IsDNSLabel(name.V) {
		problems.Addf(name.Path, "%q is not a valid namespace name; "+
			"use up to 63 lower-case letters, digits and inner hyphens", name)
	}
}

// CheckNames reports inputs that cannot be the name of an object, such as a Secret, or of an Ingress's host.
func CheckNames(problems *problem.List, names ...input.Value[string]) {
	for _, name := range names {
		if name.Known() && len(validation.IsDNS1123Subdomain(name.V)) > 0 {
			problems.Addf(name.Path, "%q is not a valid name in Kubernetes; "+
				"use up to 253 lower-case letters, digits, and inner hyphens and dots", name)
		}
	}
}

const keyForm = "use up to 63 letters, digits, and inner hyphens, underscores and dots"

// CheckLabels reports the keys and values of a selector that no label can have.
func CheckLabels(labels input.Value[map[string]string], problems *problem.List) {
	for _, key := range slices.Sorted(maps.Keys(labels.V)) {
		checkKey(input.Derive(key, labels), key, problems)
		if value := labels.V[key]; len(validation.IsValidLabelValue(value)) > 0 {
			problems.Addf(labels.Path, "%q is not a valid value for a label; %s", input.Derive(value, labels), keyForm)
		}
	}
}

// CheckAnnotations reports invalid keys, too much text, and the annotation that tells whose an object is.
func CheckAnnotations(annotations input.Value[map[string]string], problems *problem.List) {
	for _, key := range slices.Sorted(maps.Keys(annotations.V)) {
		checkKey(input.Derive(key, annotations), strings.ToLower(key), problems)
		if key == OwnerAnnotation {
			problems.Addf(annotations.Path, "the component sets %s; remove it", key)
		}
	}
	problems.Add(annotations.Path, apivalidation.ValidateAnnotationsSize(annotations.V))
}

func checkKey(shown input.Value[string], key string, problems *problem.List) {
	if len(validation.IsQualifiedName(key)) > 0 {
		problems.Addf(shown.Path, "%q is not a valid key; %s, after an optional prefix such as example.org/", shown, keyForm)
	}
}

// CheckResources reports a container's requests and limits that are malformed or contradict each other.
func CheckResources(requests, limits input.Value[map[string]string], problems *problem.List) {
	requested, allowed := quantities(requests, problems), quantities(limits, problems)
	for _, name := range slices.Sorted(maps.Keys(requested)) {
		request, shown := requested[name], input.Derive(name, requests)
		limit, limited := allowed[name]
		switch {
		case limited && request.Cmp(limit) > 0:
			problems.Addf(requests.Path, "%s is more than its limit; lower it, or raise it in `%s`", shown, limits.Path)
		case !limits.Unknown && request.Cmp(limit) != 0 && (isDevice(name) || strings.HasPrefix(name, hugePages)):
			problems.Addf(requests.Path, "%s cannot be overcommitted; give it the same amount in `%s`", shown, limits.Path)
		}
	}
}

// Quantities spells checked amounts as the API server stores them. After a refresh, 0.5 would differ from its 500m for ever.
func Quantities(given input.Value[map[string]string]) input.Value[map[string]string] {
	return input.Convert(given, func(amounts map[string]string) map[string]string {
		stored := maps.Clone(amounts)
		for name, amount := range quantities(given, &problem.List{}) {
			amount.RoundUp(resource.Milli)
			stored[name] = amount.String()
		}
		return stored
	})
}

const hugePages = "hugepages-"

var nodeResources = []string{"cpu", "memory", "ephemeral-storage"}

// isDevice tells whether a resource is what Kubernetes calls an extended one, such as example.org/gpu.
func isDevice(name string) bool {
	return strings.Contains(name, "/") && !strings.Contains(name, "kubernetes.io/")
}

// quantities returns the valid entries, and reports the others.
func quantities(given input.Value[map[string]string], problems *problem.List) map[string]resource.Quantity {
	valid := map[string]resource.Quantity{}
	for _, name := range slices.Sorted(maps.Keys(given.V)) {
		shownName, shownAmount := input.Derive(name, given), input.Derive(given.V[name], given)
		amount, err := resource.ParseQuantity(strings.TrimSpace(given.V[name]))
		exists := slices.Contains(nodeResources, name) || strings.HasPrefix(name, hugePages) || strings.Contains(name, "/")
		switch {
		case !exists || len(validation.IsQualifiedName(name)) > 0:
			problems.Addf(given.Path, "%q is not a container's resource; use cpu, memory, ephemeral-storage, "+
				"hugepages-SIZE or a device such as example.org/gpu", shownName)
		case err != nil || amount.Sign() < 0:
			problems.Addf(given.Path, "%q is not a valid quantity of %s; use a number with an optional suffix, "+
				"such as 2, 500m, 256Mi or 1G", shownAmount, shownName)
		case name != "cpu" && !isDevice(name) && strings.HasSuffix(strings.TrimSpace(given.V[name]), "m"):
			problems.Addf(given.Path, "%q of %s is in thousandths of a byte; use the suffix Mi or M", shownAmount, shownName)
		case isDevice(name) && amount.MilliValue()%1000 != 0:
			problems.Addf(given.Path, "%s cannot be divided; use a whole number", shownName)
		default:
			valid[name] = amount
		}
	}
	return valid
}
