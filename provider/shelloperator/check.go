package shelloperator

import (
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/openstackx/pulumi-openstackx/provider/internal/component/input"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component/problem"
	"github.com/openstackx/pulumi-openstackx/provider/internal/fetch"
	"github.com/openstackx/pulumi-openstackx/provider/internal/kube"
)

var (
	// The longest name derived from this one is the Service's, which may have 63 characters.
	namePattern     = regexp.MustCompile(`^[a-z]([-a-z0-9]{0,48}[a-z0-9])?$`)
	variablePattern = regexp.MustCompile(`^[A-Za-z_]\w*$`)
	// defaultInterpreters are those in the default image. A binary hook has none.
	defaultInterpreters = []string{"", "sh", "ash", "bash", "awk", "sed", "jq"}
)

// check reports the mistakes that can be found without the cluster.
func (p *plan) check(problems *problem.List) {
	kube.CheckNamespace(input.Value[string]{V: p.Namespace, Meta: input.Meta{Path: "namespace", Set: true}}, problems)
	switch {
	case !namePattern.MatchString(p.Name):
		problems.Addf("name", "%q must start with a letter and have up to 50 lower-case letters, digits and inner hyphens; "+
			"set `name` to such a name", p.Name)
	case p.Name == "default":
		problems.Addf("name", "the ServiceAccount `default` is shared by all pods in the namespace; choose another `name`")
	}
	if image := p.Image; image.Known() && (image.V == "" || strings.ContainsAny(image.V, " \t\r\n") || fetch.IsURL(image.V)) {
		problems.Addf("image", "%q is not a valid container image reference; use the form %s", image, defaultImage)
	}
	kube.CheckNames(problems, slices.Concat(input.Items(p.ImagePullSecrets), input.Items(p.EnvFromSecrets))...)
	kube.CheckScheduling(p.Scheduling, problems)
	if wanted, given := p.NodeSelector.V[archLabel]; given && wanted != defaultArch && p.hasDefaultImage() {
		problems.Addf("nodeSelector", "the default image runs only on %s nodes; set `image` to one that is built for %s",
			defaultArch, input.Derive(wanted, p.NodeSelector))
	}
	kube.CheckResources(p.Requests, p.Limits, problems)
	p.checkEnv(problems)
	checkArgument(p.script(), setupVariable+"=", problems)
	info, err := os.Stat(fetch.Path(p.Setup.V))
	if err == nil && !info.IsDir() && !filepath.IsAbs(p.Setup.V) {
		problems.Addf("setup", "takes a script's text, not its path; read the file in the program, for example with fn::readFile")
	}
	if p.Image.Set || p.hasSetup() {
		return
	}
	for _, file := range p.files {
		if file.IsHook() && !slices.Contains(defaultInterpreters, file.Interpreter()) {
			problems.Addf(file.Place, "the default image has no %s; install it in `setup`, or set `image`", file.Interpreter())
		}
	}
}

func (p *plan) checkEnv(problems *problem.List) {
	total := 0
	for _, name := range slices.Sorted(maps.Keys(p.Env)) {
		value := p.Env[name]
		_, reserved := reservedVariables("")[name]
		switch {
		case reserved || name == setupVariable:
			problems.Addf(value.Path, "the component sets this variable; remove it")
		case !variablePattern.MatchString(name):
			problems.Addf(value.Path, "is not a valid variable name; use letters, digits and underscores, "+
				"and do not start with a digit")
		}
		checkArgument(value, name+"=", problems)
		total += len(value.V)
	}
	if total > kube.MaxDataBytes {
		problems.Addf("env", "the values total %d bytes, but Kubernetes stores at most %d in one object; remove the largest",
			total, kube.MaxDataBytes)
	}
}

// checkArgument reports a variable or argument with which Linux would not start the container.
func checkArgument(text input.Value[string], prefix string, problems *problem.List) {
	const limit = 128 << 10
	switch {
	case strings.ContainsRune(text.V, 0):
		problems.Addf(text.Path, "contains a NUL character, which a process cannot be given; encode the data, for example in base64")
	case len(prefix)+len(text.V) >= limit:
		problems.Addf(text.Path, "is larger than the %d KiB that a process can be given; put the data in a file in `lib`", limit>>10)
	}
}
