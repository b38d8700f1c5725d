package kube

import "github.com/openstackx/pulumi-openstackx/provider/internal/component"

// Restarts tells whether a step gives a workload that stays new pods.
func Restarts(step component.Step) bool {
	isWorkload := step.Type == "Deployment" || step.Type == "StatefulSet"
	return isWorkload && step.Op == component.Update && step.Changes("spec", "template")
}

// Summarise answers for a [Namespace], which is never deleted, and for a [Rollout].
func Summarise(s *component.Summary) {
	s.Take(component.AnyOp, "KubernetesRollout")
	for _, step := range s.Take(component.AnyOp, "KubernetesNamespace") {
		if step.Changes("name") {
			s.Sayf(component.Create, "Creates the namespace, unless it exists")
		}
	}
}
