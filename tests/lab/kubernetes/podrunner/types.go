package main

// The parts of a Pod that the runner obeys.

type metadata struct {
	Name, Namespace, UID, ResourceVersion, DeletionTimestamp string
	Labels, Annotations                                      map[string]string
}

type pod struct {
	Metadata metadata
	Spec     struct {
		NodeName, RestartPolicy, ServiceAccountName string
		TerminationGracePeriodSeconds               int
		SecurityContext                             securityContext
		InitContainers, Containers                  []container
		Volumes                                     []volume
	}
}

func (p pod) path() string { return p.sibling("pods", p.Metadata.Name) }

// sibling gives the API path of an object in the pod's namespace.
func (p pod) sibling(resource, name string) string {
	return "/api/v1/namespaces/" + p.Metadata.Namespace + "/" + resource + "/" + name
}

type securityContext struct {
	RunAsUser, RunAsGroup  *int
	ReadOnlyRootFilesystem bool
}

type container struct {
	Name, Image, WorkingDir string
	Command, Args           []string
	Env                     []struct {
		Name, Value string
		ValueFrom   *struct {
			SecretKeyRef, ConfigMapKeyRef *reference
			FieldRef                      *fieldRef
		}
	}
	EnvFrom []struct {
		Prefix                  string
		SecretRef, ConfigMapRef *reference
	}
	Ports []struct {
		Name          string
		ContainerPort int
	}
	VolumeMounts []struct {
		Name, MountPath, SubPath string
		ReadOnly                 bool
	}
	StartupProbe, ReadinessProbe, LivenessProbe *probe
	SecurityContext                             securityContext
}

type fieldRef struct{ FieldPath string }

// A reference names a Secret or ConfigMap, in any of the ways in which a pod can.
type reference struct {
	Name, SecretName, Key string
	Optional              bool
	DefaultMode           *int
	Items                 []item
}

type item struct {
	Key, Path string
	Mode      *int
	FieldRef  fieldRef
}

type projection struct {
	Secret, ConfigMap, DownwardAPI *reference
	ServiceAccountToken            *struct {
		Path, Audience    string
		ExpirationSeconds int
	}
}

type volume struct {
	Name string
	projection
	EmptyDir  *struct{}
	Projected *struct {
		DefaultMode *int
		Sources     []projection
	}
}

type probe struct {
	Exec    *struct{ Command []string }
	HTTPGet *struct {
		Scheme, Path string
		Port         any // a number or a name
		HTTPHeaders  []struct{ Name, Value string }
	}
	TCPSocket                                                                              *struct{ Port any }
	InitialDelaySeconds, PeriodSeconds, TimeoutSeconds, SuccessThreshold, FailureThreshold int
}
