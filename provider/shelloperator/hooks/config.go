package hooks

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/itchyny/gojq"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/openstackx/pulumi-openstackx/provider/internal/component/problem"
	"github.com/openstackx/pulumi-openstackx/provider/internal/fetch/yamlfile"
	"github.com/openstackx/pulumi-openstackx/provider/internal/kube"
)

// A Watch is what one Kubernetes binding reads.
type Watch struct {
	Place, APIVersion, Kind string
	// Namespaces is empty for all.
	Namespaces []string
	// ByLabel is true if the namespaces are found by their labels.
	ByLabel bool
}

var webhooks = []string{"kubernetesValidating", "kubernetesMutating", "kubernetesCustomResourceConversion"}

// parseConfig reports what would stop shell-operator from starting.
func parseConfig(name, text string, problems *problem.List) (watches []Watch) {
	earlier := problems.Len()
	documents := yamlfile.Parse(name, text, problems)
	if len(documents) == 0 {
		return nil
	}
	config := documents[0]
	for _, other := range documents[1:] {
		other.Errorf("shell-operator reads only the first YAML document; remove the ---")
	}
	config.CheckKeys(append([]string{"configVersion", "onStartup", "schedule", "kubernetes", "settings"}, webhooks...)...)
	checkOneOf(config.Require("configVersion"), "v1")
	if config.IsMapping() && len(config.Entries()) < 2 {
		config.Errorf("declares no binding; add `kubernetes`, `schedule` or `onStartup`")
	}
	for _, key := range webhooks {
		if node := config.Get(key); node != nil {
			node.Errorf("webhooks need a certificate and a Service, which ShellOperator does not create; remove the binding")
		}
	}
	if order := config.Get("onStartup"); !isComputed(order) {
		order.Int()
	}
	checkSettings(config.Get("settings"))

	bindings := nonEmptyItems(config.Get("kubernetes"))
	var names []string
	for _, binding := range bindings {
		watches = append(watches, parseWatch(binding))
		names = append(names, cmp.Or(binding.Get("name").Text(), "kubernetes"))
	}
	schedules := nonEmptyItems(config.Get("schedule"))
	for _, binding := range schedules {
		binding.CheckKeys(append([]string{"crontab"}, commonKeys...)...)
		checkCrontab(binding.Require("crontab"))
	}
	for _, binding := range slices.Concat(bindings, schedules) {
		for _, key := range []string{"name", "queue", "group", "resynchronizationPeriod"} {
			binding.Get(key).Text()
		}
		for _, other := range nonEmptyItems(binding.Get("includeSnapshotsFrom")) {
			switch first := slices.Index(names, other.Text()); {
			case isComputed(other):
			case first < 0:
				other.Errorf("no `kubernetes` binding of this hook is named %q; %s",
					other.Text(), problem.Hint(other.Text(), names))
			case slices.Contains(names[first+1:], other.Text()):
				other.Errorf("several `kubernetes` bindings of this hook are named %q; give each its own name", other.Text())
			}
		}
	}
	if problems.Len() == earlier {
		checkTypes(name, text, problems)
	}
	return slices.DeleteFunc(watches, func(w Watch) bool { return w.Kind == "" })
}

// checkSettings needs both keys, because shell-operator parses a missing one as an empty text.
func checkSettings(settings *yamlfile.Node) {
	settings.CheckKeys("executionMinInterval", "executionBurst")
	if interval := settings.Require("executionMinInterval"); interval != nil && !isComputed(interval) {
		if _, err := time.ParseDuration(interval.Text()); err != nil {
			interval.Errorf("%q is not a duration; give it a unit, as in 3s", interval.Text())
		}
	}
	if burst := settings.Require("executionBurst"); !isComputed(burst) {
		burst.Int()
	}
}

// checkFilter compiles with the library and version that shell-operator has.
func checkFilter(filter *yamlfile.Node) {
	if filter.Text() == "" || isComputed(filter) {
		return
	}
	query, err := gojq.Parse(filter.Text())
	if err == nil {
		_, err = gojq.Compile(query)
	}
	if err != nil {
		filter.Errorf("is not a valid filter: %s", err)
	}
}

var (
	commonKeys   = []string{"name", "allowFailure", "queue", "group", "includeSnapshotsFrom"}
	isKind       = regexp.MustCompile(`^[A-Za-z][-A-Za-z0-9]*$`).MatchString
	isAPIVersion = regexp.MustCompile(`^([a-z0-9][-a-z0-9.]*/)?v[a-z0-9]+$`).MatchString
)

func parseWatch(binding *yamlfile.Node) Watch {
	binding.CheckKeys(append([]string{
		"apiVersion", "kind", "executeHookOnEvent", "watchEvent", "executeHookOnSynchronization", "waitForSynchronization",
		"keepFullObjectsInMemory", "resynchronizationPeriod", "jqFilter",
		"nameSelector", "labelSelector", "fieldSelector", "namespace",
	}, commonKeys...)...)
	for _, event := range slices.Concat(binding.Get("executeHookOnEvent").Items(), binding.Get("watchEvent").Items()) {
		checkOneOf(event, "Added", "Modified", "Deleted")
	}
	checkFilter(binding.Get("jqFilter"))
	names := matchNames(binding.Get("nameSelector"))
	checkLabelSelector(binding.Get("labelSelector"))
	binding.Get("fieldSelector").CheckKeys("matchExpressions")
	for _, expression := range binding.Get("fieldSelector").Require("matchExpressions").Items() {
		expression.CheckKeys("field", "operator", "value")
		if field := expression.Require("field"); field.Text() == "metadata.name" && len(names) > 0 {
			field.Errorf("metadata.name cannot be combined with `nameSelector`; remove one of the two")
		}
		expression.Require("value").Text()
		checkOneOf(expression.Require("operator"), "=", "==", "Equals", "!=", "NotEquals")
	}

	namespace := binding.Get("namespace")
	namespace.CheckKeys("nameSelector", "labelSelector")
	if namespace.IsMapping() && len(namespace.Entries()) == 0 {
		namespace.Errorf("is empty; remove it to watch all namespaces")
	}
	checkLabelSelector(namespace.Get("labelSelector"))
	watch := Watch{
		Place: binding.Place(), ByLabel: namespace.Get("labelSelector") != nil,
		Kind:       literal(binding.Require("kind"), isKind, "a kind, such as Pod"),
		APIVersion: literal(binding.Get("apiVersion"), isAPIVersion, "an API version, such as apps/v1"),
	}
	for _, name := range matchNames(namespace.Get("nameSelector")) {
		watch.Namespaces = append(watch.Namespaces, literal(name, kube.IsDNSLabel, "a valid namespace name"))
	}
	return watch
}

// isComputed tells whether a value is one that the script fills in.
func isComputed(node *yamlfile.Node) bool { return strings.ContainsAny(node.Text(), "$`") }

// literal returns a value that determines permissions, and which the script therefore must not compute.
func literal(node *yamlfile.Node, isValid func(string) bool, what string) string {
	switch {
	case node == nil:
	case isComputed(node):
		node.Errorf("%q determines the permissions, so it must be known at preview; write the value itself, set `runHooks`, "+
			"or use $POD_NAMESPACE or a non-secret `env` variable in an unquoted here-document", node.Text())
	case !isValid(node.Text()):
		node.Errorf("%q is not %s", node.Text(), what)
	default:
		return node.Text()
	}
	return ""
}

// checkOneOf is case-sensitive, as shell-operator is.
func checkOneOf(node *yamlfile.Node, allowed ...string) {
	if node != nil && !isComputed(node) && !slices.Contains(allowed, node.Text()) {
		node.Errorf("%q is not allowed; %s", node.Text(), problem.Hint(node.Text(), allowed))
	}
}

func nonEmptyItems(list *yamlfile.Node) []*yamlfile.Node {
	items := list.Items()
	if list != nil && !list.IsMapping() && len(items) == 0 {
		list.Errorf("is empty; add an entry or remove it")
	}
	return items
}

func matchNames(selector *yamlfile.Node) []*yamlfile.Node {
	selector.CheckKeys("matchNames")
	return selector.Require("matchNames").Items()
}

func checkLabelSelector(selector *yamlfile.Node) {
	selector.CheckKeys("matchLabels", "matchExpressions")
	if selector.IsMapping() && len(selector.Entries()) == 0 {
		selector.Errorf("is empty; remove it to select everything")
	}
	for _, label := range selector.Get("matchLabels").Entries() {
		checkRequirement(label.Value, label.Key, "In", []*yamlfile.Node{label.Value})
	}
	for _, expression := range selector.Get("matchExpressions").Items() {
		expression.CheckKeys("key", "operator", "values")
		operator := expression.Require("operator")
		checkOneOf(operator, labelOperators...)
		if key := expression.Require("key"); key != nil && slices.Contains(labelOperators, operator.Text()) {
			checkRequirement(expression, key.Text(), operator.Text(), expression.Get("values").Items())
		}
	}
}

var labelOperators = []string{"In", "NotIn", "Exists", "DoesNotExist"}

func checkRequirement(at *yamlfile.Node, key, operator string, values []*yamlfile.Node) {
	if at == nil || strings.ContainsAny(key, "$`") || slices.ContainsFunc(values, isComputed) {
		return
	}
	requirement := metav1.LabelSelectorRequirement{Key: key, Operator: metav1.LabelSelectorOperator(operator)}
	for _, value := range values {
		requirement.Values = append(requirement.Values, value.Text())
	}
	selector := &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{requirement}}
	if _, err := metav1.LabelSelectorAsSelector(selector); err != nil {
		at.Errorf("is not a valid label selector: %s", err)
	}
}
