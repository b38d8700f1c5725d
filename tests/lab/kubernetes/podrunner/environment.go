package main

import (
	"fmt"
	"regexp"
	"strconv"
)

func (w *worker) environment(c container) (map[string]string, error) {
	env := map[string]string{
		"PATH": programsFolder + ":/usr/sbin:/usr/bin:/sbin:/bin", "HOME": "/tmp", "HOSTNAME": w.pod.Metadata.Name,
		"KUBERNETES_SERVICE_HOST": w.api.server.Hostname(), "KUBERNETES_SERVICE_PORT": w.api.server.Port(),
	}
	for declared, actual := range w.ports {
		env["LAB_PORT_"+strconv.Itoa(declared)] = strconv.Itoa(actual)
	}
	for _, source := range c.EnvFrom {
		_, data, err := w.read(source.SecretRef, source.ConfigMapRef)
		if err != nil {
			return nil, err
		}
		for key, value := range data {
			env[source.Prefix+key] = string(value)
		}
	}
	for _, variable := range c.Env {
		switch source := variable.ValueFrom; {
		case source == nil:
			env[variable.Name] = expand(variable.Value, env)
		case source.FieldRef != nil:
			value, err := w.field(source.FieldRef.FieldPath)
			if err != nil {
				return nil, err
			}
			env[variable.Name] = value
		default:
			from, data, err := w.read(source.SecretKeyRef, source.ConfigMapKeyRef)
			if err != nil {
				return nil, err
			}
			if value, found := data[from.Key]; found {
				env[variable.Name] = string(value)
			} else if !from.Optional {
				return nil, fmt.Errorf("couldn't find key %s in %s", from.Key, from.Name)
			}
		}
	}
	return env, nil
}

// field answers the downward API. A pod's own address is loopback, since the one in its status leads nowhere.
func (w *worker) field(path string) (string, error) {
	meta := w.pod.Metadata
	fields := map[string]string{
		"metadata.name": meta.Name, "metadata.namespace": meta.Namespace, "metadata.uid": meta.UID,
		"spec.nodeName": nodeName, "spec.serviceAccountName": w.pod.Spec.ServiceAccountName,
		"status.hostIP": loopback, "status.podIP": loopback,
	}
	for key, value := range meta.Labels {
		fields["metadata.labels['"+key+"']"] = value
	}
	for key, value := range meta.Annotations {
		fields["metadata.annotations['"+key+"']"] = value
	}
	value, known := fields[path]
	if !known {
		return "", fmt.Errorf("the pod runner does not know the field %q", path)
	}
	return value, nil
}

var variablePattern = regexp.MustCompile(`\$\$|\$\([^)]*\)`)

// expand replaces $(NAME) and $$ as Kubernetes does; an unknown name stays as it is.
func expand(text string, env map[string]string) string {
	return variablePattern.ReplaceAllStringFunc(text, func(match string) string {
		if match == "$$" {
			return "$"
		}
		if value, known := env[match[2:len(match)-1]]; known {
			return value
		}
		return match
	})
}
