package installer

import (
	"bytes"
	"errors"
	"io"
	"path"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/openstackx/pulumi-openstackx/provider/internal/component/problem"
)

const (
	controllerContainer = "manager"
	// maxObjects is far above the few dozen that a release has.
	maxObjects = 1000
)

// An Object is a Kubernetes object, as decoded from JSON.
type Object = map[string]any

// An Entry is one object of the installer.
type Entry struct {
	// Key identifies it within the installer.
	Key    string
	Object Object
}

// Name is the object's name in the cluster.
func (e Entry) Name() string { return textAt(e.Object, "metadata", "name") }

// An Installer is a manifest's objects.
type Installer struct {
	// Stages are applied one after the other: namespaces and CRDs, then the rest, then the controller.
	Stages [3][]Entry
	// Resources are what its CRDs define, such as openstack.k-orc.cloud/v1alpha1/flavors.
	Resources []string

	// Version is the release in the tag of the controller's image, if that names one.
	Version string
	// Namespace is the controller's.
	Namespace string

	pod, controller Object // the pod's spec, and its container
}

// Parse returns nil after reporting why the text is not ORC's installer.
func Parse(name string, text []byte, problems *problem.List) *Installer {
	installer, earlier := &Installer{}, problems.Len()
	decoder := yaml.NewYAMLToJSONDecoder(bytes.NewReader(text))
	seen := map[string]bool{}
	for number := 1; problems.Len() == earlier; number++ {
		var object Object
		err := decoder.Decode(&object)
		kind, objectName := textAt(object, "kind"), textAt(object, "metadata", "name")
		key := strings.ToLower(kind) + "-" + objectName
		switch {
		case errors.Is(err, io.EOF) && (installer.controller == nil || installer.Resources == nil):
			problems.Addf("manifest", "%s is not ORC's install.yaml, which has CustomResourceDefinitions and a Deployment "+
				"with the container %q", name, controllerContainer)
		case errors.Is(err, io.EOF):
			slices.Sort(installer.Resources)
			return installer
		case err != nil:
			problems.Addf("manifest", "%s, document %d: %v", name, number, err)
		case len(seen) == maxObjects:
			problems.Addf("manifest", "%s has more than %d objects", name, maxObjects)
		case len(object) == 0:
		case kind == "" || objectName == "" || textAt(object, "apiVersion") == "":
			problems.Addf("manifest", "%s, document %d: needs apiVersion, kind and metadata.name", name, number)
		case seen[key]:
			problems.Addf("manifest", "%s, document %d: there is already a %s named %s", name, number, kind, objectName)
		default:
			seen[key] = true
			installer.add(kind, Entry{key, object})
		}
	}
	return nil
}

func (i *Installer) add(kind string, entry Entry) {
	object, stage := entry.Object, 1
	delete(object, "status")
	switch kind {
	case "Namespace":
		stage = 0
	case "CustomResourceDefinition":
		stage = 0
		annotate(object, "pulumi.com/waitFor", "condition=Established")
		for _, version := range objectsAt(object, "spec", "versions") {
			if version["storage"] == true {
				group, plural := textAt(object, "spec", "group"), textAt(object, "spec", "names", "plural")
				i.Resources = append(i.Resources, path.Join(group, textAt(version, "name"), plural))
			}
		}
	case "Service":
		// It has no endpoints before the controller runs.
		annotate(object, "pulumi.com/skipAwait", "true")
	case "Deployment":
		stage = 2
		for _, container := range objectsAt(object, "spec", "template", "spec", "containers") {
			if container["name"] == controllerContainer {
				i.pod, i.controller = at(object, "spec", "template", "spec").(Object), container
				i.Version, i.Namespace = VersionOf(textAt(container, "image")), textAt(object, "metadata", "namespace")
			}
		}
	}
	i.Stages[stage] = append(i.Stages[stage], entry)
}

// Annotate gives the objects an annotation.
func Annotate(entries []Entry, key, value string) {
	for _, entry := range entries {
		annotate(entry.Object, key, value)
	}
}

// VersionOf returns the release that an image's tag names, or "".
func VersionOf(image string) string {
	image, _, _ = strings.Cut(image, "@")
	return versionPattern.FindString(image[strings.LastIndex(image, ":")+1:])
}

// Find returns the object of a kind and name, or nil.
func (i *Installer) Find(kind, name string) Object {
	for _, entry := range slices.Concat(i.Stages[:]...) {
		if entry.Object["kind"] == kind && entry.Name() == name {
			return entry.Object
		}
	}
	return nil
}

// SetPodField replaces a field of the spec of the controller's pod.
func (i *Installer) SetPodField(name string, value any) { i.pod[name] = value }

// SetImage replaces the controller's image.
func (i *Installer) SetImage(image any) { i.controller["image"] = image }

// SetVariable sets one of the controller's environment variables. Kubernetes expands $(NAME) in the value.
func (i *Installer) SetVariable(name string, value any) {
	i.setVariable(Object{"name": name, "value": value})
}

// SetSecretVariable takes a variable from the key of the same name in a Secret.
func (i *Installer) SetSecretVariable(name string, secretName any) {
	i.setVariable(Object{"name": name, "valueFrom": Object{"secretKeyRef": Object{"name": secretName, "key": name}}})
}

func (i *Installer) setVariable(variable Object) {
	variables, _ := i.controller["env"].([]any)
	variables = slices.DeleteFunc(variables, func(other any) bool { return at(other, "name") == variable["name"] })
	i.controller["env"] = append(variables, variable)
}

func annotate(object Object, key, value string) {
	metadata := object["metadata"].(Object) // it has a name
	annotations, _ := metadata["annotations"].(Object)
	if annotations == nil {
		annotations = Object{}
	}
	annotations[key] = value
	metadata["annotations"] = annotations
}

func at(value any, keys ...string) any {
	for _, key := range keys {
		object, _ := value.(Object)
		value = object[key]
	}
	return value
}

func textAt(object Object, keys ...string) string {
	text, _ := at(object, keys...).(string)
	return text
}

func objectsAt(object Object, keys ...string) (objects []Object) {
	items, _ := at(object, keys...).([]any)
	for _, item := range items {
		if entry, isObject := item.(Object); isObject {
			objects = append(objects, entry)
		}
	}
	return objects
}
