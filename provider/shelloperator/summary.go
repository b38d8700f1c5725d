package shelloperator

import (
	"strings"

	"github.com/openstackx/pulumi-openstackx/provider/internal/component"
	"github.com/openstackx/pulumi-openstackx/provider/internal/kube"
)

// summarise reads the state, because a CRD goes as it was last deployed.
func summarise(c *component.Context) error {
	saved, err := component.SavedChildren[struct {
		DeleteOnRemoval any `pulumi:"deleteOnRemoval"`
	}](c)
	c.Summarise(func(s *component.Summary) {
		var deleted, kept []string
		for _, crd := range component.Names(s.Take(component.Delete, "ShellOperatorDefinition")) {
			if saved[component.ChildKey{Type: "openstackx:index:ShellOperatorDefinition", Name: c.Child(crd)}].DeleteOnRemoval == true {
				deleted = append(deleted, crd)
			} else {
				kept = append(kept, crd)
			}
		}
		s.SayOf(component.Delete, "Deletes %s with all objects of that kind, unless another operator has it too", "CRD", deleted)
		s.SayOf(component.Update, "Leaves %s in the cluster, unmanaged", "CRD", kept)
		if s.Take(component.Replace, "Deployment") != nil {
			s.Sayf(component.Replace, "Replaces the operator, and no hook runs until the new one has started")
		}
		if s.TakeFunc(kube.Restarts) != nil {
			s.Sayf(component.Interrupt, "Restarts the operator, and no hook runs until it is back")
		}
		kube.Summarise(s)
		s.SayEach(s.Take(component.AnyOp, "Deployment", "ConfigMap", "Secret", "Service", "ServiceAccount", "ShellOperatorDefinition"), nouns)
		permissions := s.Take(component.AnyOp, "Role", "RoleBinding", "ClusterRole", "ClusterRoleBinding")
		for i, step := range permissions {
			permissions[i].Name = strings.Replace(step.Name, "in-", "in ", 1)
		}
		s.SayEach(permissions, nouns)
	})
	return err
}

var nouns = map[string]string{
	"Deployment": "the operator", "ConfigMap": "the hooks", "Secret": "the secret variables", "Service": "the metrics Service",
	"ServiceAccount": "the service account", "ShellOperatorDefinition": "the CRD %s",
	"Role": "the permissions %s", "RoleBinding": "the permissions %s",
	"ClusterRole": "the cluster-wide permissions", "ClusterRoleBinding": "the cluster-wide permissions",
}
