package kube

import (
	"slices"

	"github.com/pulumi/pulumi-go-provider/infer"
	corev1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/core/v1"
	metav1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/meta/v1"
	policyv1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/policy/v1"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/openstackx/pulumi-openstackx/provider/internal/component/input"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component/problem"
)

// Scheduling is embedded in the inputs of a component that runs pods. [input.Encode] turns it into the fields of a
// pod's spec.
type Scheduling struct {
	NodeSelector input.Value[map[string]string] `pulumi:"nodeSelector,optional"`
	Tolerations  input.Value[[]Toleration]      `pulumi:"tolerations,optional"`
}

// Annotate describes the inputs.
func (s *Scheduling) Annotate(n infer.Annotator) {
	n.Describe(&s.NodeSelector, "The labels of the nodes on which the pods may run.")
	n.Describe(&s.Tolerations, "The taints of nodes that the pods tolerate.")
}

// A Toleration has the fields that it has in Kubernetes.
type Toleration struct {
	Key      string `pulumi:"key,optional"`
	Operator string `pulumi:"operator,optional"`
	Value    string `pulumi:"value,optional"`
	Effect   string `pulumi:"effect,optional"`
	Seconds  *int   `pulumi:"tolerationSeconds,optional"`
}

// Annotate describes the fields.
func (t *Toleration) Annotate(n infer.Annotator) {
	n.Describe(t, "Lets pods run on nodes that have a taint, as in a pod's spec.")
	n.Describe(&t.Key, "The taint's key. Without one, `operator` must be `Exists`, which tolerates every taint.")
	n.Describe(&t.Operator, "`Equal` to compare the taint's value, or `Exists` for any value. Default: `Equal`.")
	n.Describe(&t.Value, "The taint's value.")
	n.Describe(&t.Effect, "`NoSchedule`, `PreferNoSchedule` or `NoExecute`. Default: all of them.")
	n.Describe(&t.Seconds, "How long a pod stays on a node that gets the taint, for `NoExecute`. Default: for ever.")
}

// CheckScheduling reports what the API server would refuse.
func CheckScheduling(s Scheduling, problems *problem.List) {
	CheckLabels(s.NodeSelector, problems)
	for _, item := range input.Items(s.Tolerations) {
		if item.Known() {
			checkToleration(item, problems)
		}
	}
}

func checkToleration(item input.Value[Toleration], problems *problem.List) {
	field := func(name, text string) input.Value[string] {
		shown := input.Derive(text, item)
		shown.Path += "." + name
		return shown
	}
	t := item.V
	key, operator, value, effect := field("key", t.Key), field("operator", t.Operator), field("value", t.Value), field("effect", t.Effect)
	if t.Key != "" {
		checkKey(key, t.Key, problems)
	}
	switch {
	case t.Operator == "Exists" && t.Value != "":
		problems.Addf(value.Path, "cannot be combined with the operator Exists; remove one of them")
	case t.Operator == "Exists":
	case t.Operator != "Equal" && t.Operator != "":
		problems.Addf(operator.Path, "%q is not an operator; use Equal or Exists", operator)
	case t.Key == "":
		problems.Addf(key.Path, "is required; to tolerate every taint, set `operator: Exists` instead")
	case len(validation.IsValidLabelValue(t.Value)) > 0:
		problems.Addf(value.Path, "%q is not a valid value for a taint; %s", value, keyForm)
	}
	switch {
	case !slices.Contains([]string{"", "NoSchedule", "PreferNoSchedule", "NoExecute"}, t.Effect):
		problems.Addf(effect.Path, "%q is not a taint's effect; use NoSchedule, PreferNoSchedule or NoExecute", effect)
	case t.Seconds != nil && t.Effect != "NoExecute":
		problems.Addf(item.Path+".tolerationSeconds", "applies only to the effect NoExecute; set that, or remove this")
	}
}

// PodTolerations returns the tolerations for a [corev1.PodSpec]. They are nil if there are none.
func (s Scheduling) PodTolerations() (tolerations []corev1.Toleration) {
	optional := func(text string) *string {
		if text == "" {
			return nil
		}
		return &text
	}
	for _, t := range s.Tolerations.V {
		tolerations = append(tolerations, corev1.Toleration{
			Key: optional(t.Key), Operator: optional(t.Operator), Value: optional(t.Value), Effect: optional(t.Effect),
			TolerationSeconds: t.Seconds,
		})
	}
	return tolerations
}

// TolerationsInput returns the tolerations for a [corev1.PodSpecArgs]. An empty list is left out, as Kubernetes does.
func (s Scheduling) TolerationsInput() corev1.TolerationArrayInput {
	if !s.Tolerations.Unknown && len(s.Tolerations.V) == 0 {
		return nil
	}
	return input.Derive(s.PodTolerations(), s.Tolerations).Output().(corev1.TolerationArrayOutput)
}

// HasBudget tells whether a workload gets a disruption budget. A number that comes from another resource may be
// unknown in a preview, and must not decide which children exist; the budget does no harm to a single pod.
func HasBudget(replicas input.Value[int]) bool {
	return replicas.V > 1 || replicas.Unknown || len(replicas.Deps) > 0
}

// AddBudget registers a PodDisruptionBudget that lets a drain evict one of the selected pods at a time.
func (b *Builder) AddBudget(name string, metadata metav1.ObjectMetaArgs, selector map[string]string, options ...pulumi.ResourceOption) {
	Add(b, policyv1.NewPodDisruptionBudget, name, &policyv1.PodDisruptionBudgetArgs{
		Metadata: metadata,
		Spec: policyv1.PodDisruptionBudgetSpecArgs{
			Selector:       metav1.LabelSelectorArgs{MatchLabels: pulumi.ToStringMap(selector)},
			MaxUnavailable: pulumi.Int(1),
			// Otherwise pods that crash would block the drain of their node.
			UnhealthyPodEvictionPolicy: pulumi.String("AlwaysAllow"),
		},
	}, append(options, FixedName)...)
}
