package heat

import (
	"github.com/openstackx/pulumi-openstackx/provider/internal/component"
	"github.com/openstackx/pulumi-openstackx/provider/internal/kube"
)

func summarise(s *component.Summary) {
	s.Take(component.AnyOp, "HeatGuard", "HeatKey")
	for _, job := range s.Take(component.AnyOp&^component.Delete, "HeatJob") {
		if job.Name == "db-sync" && job.Changes("revision") {
			s.Sayf(component.Update, "Migrates the database to the schema of the engine's image, unless it has that already")
		} else if job.Changes("revision") {
			s.Sayf(component.Update, "Checks that both APIs answer")
		}
	}
	if s.Take(component.Create, "StatefulSet") != nil {
		s.Take(component.Create, "Deployment", "Service", "PodDisruptionBudget", "Secret")
		s.Sayf(component.Create, "Starts Heat in the cluster")
	}
	s.SayOf(component.Interrupt, "Restarts the pods of %s", "workload", component.Names(s.TakeFunc(kube.Restarts)))
	locksOut := func(step component.Step) bool {
		return step.Type == "User" && step.Op == component.Update && step.ChangesAny("name", "password")
	}
	for _, user := range s.TakeFunc(locksOut) {
		s.Sayf(component.Interrupt, "Changes the name or password of Heat's %s in Keystone, which locks its pods out until they have restarted", user.Name)
	}
	kube.Summarise(s)
	s.SayEach(s.Take(component.AnyOp, "Project", "HeatRole", "RoleAssignment", "ServiceV3", "EndpointV3", "Database"), map[string]string{
		"Project": "the stack domain", "HeatRole": "the role %s", "RoleAssignment": "the role assignments",
		"ServiceV3": "the catalog entry %s", "EndpointV3": "the endpoint %s", "Database": "the Database object (which never deletes data)",
	})
}
