package orc

import (
	"strings"

	"github.com/openstackx/pulumi-openstackx/provider/internal/component"
	"github.com/openstackx/pulumi-openstackx/provider/internal/kube"
)

func (p *plan) summarise(s *component.Summary) {
	summariseCredentials(s)
	s.SayEach(s.Take(component.AnyOp, "ApplicationCredential"), map[string]string{"ApplicationCredential": "the application credential"})
	s.Take(component.AnyOp, "OrcInstallation", "Memory")
	if s.Take(component.Delete, "Namespace") != nil {
		s.Sayf(component.Update, "Leaves ORC's namespace in the cluster, and no longer manages it")
	}
	s.SayOf(component.Delete, "Deletes %s", "CRD", component.Names(s.Take(component.Delete, "CustomResourceDefinition")))
	s.SayEach(s.Take(component.Delete|component.Replace, "Deployment"), map[string]string{"Deployment": "ORC's controller"})
	if s.TakeFunc(kube.Restarts) != nil {
		s.Sayf(component.Interrupt, "Restarts ORC's controller")
	}
	// An installer has dozens of objects, whose names would tell a reviewer nothing.
	if p.versionChange != "" {
		s.Sayf(component.Update, "%s", p.versionChange)
		s.Take(component.Create | component.Update)
	} else if s.Take(component.Create, "Deployment") != nil {
		s.Sayf(component.Create, "Installs %s, with %d Kubernetes objects", strings.TrimSpace("ORC "+p.installer.Version), 1+len(s.Take(component.Create)))
	}
}

func summariseCredentials(s *component.Summary) {
	for _, step := range s.Take(component.AnyOp, "OrcCredentials") {
		switch {
		case step.Op == component.Create:
			s.Sayf(component.Create, "Creates the Secret with ORC's credentials")
		case step.Op == component.Replace:
			s.Sayf(component.Replace, "Moves ORC's credentials to another Secret, and deletes the old one with its application credential, if it has one")
		case component.Text(step.Old, "description") != "" && step.Changes("description"):
			s.Sayf(component.Replace, "Gives ORC new credentials, and revokes its old application credential")
		case step.ChangesAny("cloudName", "cloudsYaml", "caCert", "description"):
			s.Sayf(component.Update, "Updates the Secret with ORC's credentials")
		}
	}
}
