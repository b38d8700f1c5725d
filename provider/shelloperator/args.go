package shelloperator

import (
	"github.com/pulumi/pulumi-go-provider/infer"

	"github.com/openstackx/pulumi-openstackx/provider/internal/component/input"
	"github.com/openstackx/pulumi-openstackx/provider/internal/kube"
)

const defaultImage = "ghcr.io/flant/shell-operator:v1.20.3"

// Args are a ShellOperator's inputs.
type Args struct {
	Namespace string `pulumi:"namespace"`
	Name      string `pulumi:"name,optional"`

	Hooks    []ShellOperatorHook `pulumi:"hooks"`
	Lib      []ShellOperatorFile `pulumi:"lib,optional"`
	RunHooks bool                `pulumi:"runHooks,optional"`
	Rules    []ShellOperatorRule `pulumi:"rules,optional"`

	CRDs       []string `pulumi:"crds,optional"`
	Adopt      bool     `pulumi:"adopt,optional"`
	DeleteCRDs bool     `pulumi:"deleteCrds,optional"`
	DropFields []string `pulumi:"dropFields,optional"`

	Image            input.Value[string]            `pulumi:"image,optional"`
	ImagePullSecrets input.Value[[]string]          `pulumi:"imagePullSecrets,optional"`
	Env              map[string]input.Value[string] `pulumi:"env,optional"`
	EnvFromSecrets   input.Value[[]string]          `pulumi:"envFromSecrets,optional"`
	Setup            input.Value[string]            `pulumi:"setup,optional"`
	RunAsRoot        bool                           `pulumi:"runAsRoot,optional"`
	Requests         input.Value[map[string]string] `pulumi:"requests,optional"`
	Limits           input.Value[map[string]string] `pulumi:"limits,optional"`
	kube.Scheduling

	WaitForHooks bool `pulumi:"waitForHooks,optional"`
}

// Annotate describes the inputs.
func (a *Args) Annotate(n infer.Annotator) {
	n.Describe(&a.Namespace, "The namespace that the operator runs in. It is created if it is missing, and never deleted. "+
		"Hooks find it in `POD_NAMESPACE`.")
	n.Describe(&a.Name, "The name of the Deployment and the ServiceAccount. Default: the component's name, in lower case.")

	n.Describe(&a.Hooks, "The hooks, from files, folders or text. They are mounted below `/hooks`.")
	n.Describe(&a.Lib, "Code and data that hooks share, mounted below `/hooks/lib`. A `lib` folder among the hooks goes there too.")
	n.Describe(&a.RunHooks, "Run each hook with `--config` on this machine, in every preview, to learn its bindings. "+
		"Otherwise they are read from the hook's source. A hook with a `config` or a HOOK.yaml is never run.")
	n.Describe(&a.Rules, "RBAC rules for the hooks, in addition to `list` and `watch` for their bindings.")

	n.Describe(&a.CRDs, "Files, folders or URLs of CustomResourceDefinitions.")
	n.Describe(&a.Adopt, "Take over CRDs that something else installed.")
	n.Describe(&a.DeleteCRDs, "Delete a CRD when it is removed from `crds` or the component is deleted. Kubernetes then deletes "+
		"every object of that kind, in all namespaces. Deploy this setting before the removal.")
	n.Describe(&a.DropFields, "Fields, such as `spec.size`, that a changed CRD may remove from the objects that have them.")

	n.Describe(&a.Image, "shell-operator's image, or one built from it. "+
		"Default: `"+defaultImage+"`, which has bash, jq, curl and kubectl, and runs only on amd64 nodes.")
	n.Describe(&a.ImagePullSecrets, "The names of Secrets in the namespace with which to pull the image.")
	n.Describe(&a.Env, "Environment variables, for hooks and for shell-operator itself. "+
		"Secret values go into a Secret. A change restarts the operator.")
	n.Describe(&a.EnvFromSecrets, "The names of Secrets in the namespace whose keys become variables. "+
		"Changing their content does not restart the operator.")
	n.Describe(&a.Setup, "The text of a script that runs at each start, before the operator, for example to install "+
		"an interpreter. Without a shebang, `sh -e` runs it. Programs that it puts in `$HOME/bin` are on the hooks' `PATH`. "+
		"If it is a secret, it goes into a Secret.")
	n.Describe(&a.RunAsRoot, "Run as root on a writable file system, which `apk add` in `setup` needs.")
	n.Describe(&a.Requests, "The container's resource requests, such as `cpu: 50m`.")
	n.Describe(&a.Limits, "The container's resource limits, such as `memory: 256Mi`.")

	n.Describe(&a.WaitForHooks, "Count the operator as ready only when its `onStartup` hooks and the first synchronisation "+
		"of every binding have succeeded. Otherwise it is ready once every hook has answered `--config`.")
	n.SetDefault(&a.WaitForHooks, true)
}

func (a *Args) hasDefaultImage() bool { return a.Image.Or(defaultImage).V == defaultImage }

func (a *Args) hasSetup() bool { return a.Setup.Unknown || a.Setup.V != "" }

// A ShellOperatorFile is an entry of lib.
type ShellOperatorFile struct {
	Path    string `pulumi:"path,optional"`
	Content string `pulumi:"content,optional"`
	Name    string `pulumi:"name,optional"`
}

// Annotate describes the fields.
func (f *ShellOperatorFile) Annotate(n infer.Annotator) {
	n.Describe(f, "A file, a folder or a text that a ShellOperator's hooks share.")
	n.Describe(&f.Path, "A file, or a folder with everything below it except hidden files.")
	n.Describe(&f.Content, "A file's text, instead of `path`.")
	n.Describe(&f.Name, "The file's name in the pod, required with `content`. For a folder, the subfolder for its files.")
}

// A ShellOperatorHook is an entry of hooks.
type ShellOperatorHook struct {
	ShellOperatorFile
	Config string `pulumi:"config,optional"`
}

// Annotate describes the fields.
func (h *ShellOperatorHook) Annotate(n infer.Annotator) {
	n.Describe(h, "A hook of a ShellOperator, or a folder of hooks.")
	n.Describe(&h.Config, "What the hook prints for `--config`, as YAML or JSON. "+
		"It is mounted beside the hook with `.yaml` added to its name.")
}

// A ShellOperatorRule is an entry of rules.
type ShellOperatorRule struct {
	Resources     []string `pulumi:"resources"`
	Verbs         []string `pulumi:"verbs"`
	APIGroups     []string `pulumi:"apiGroups,optional"`
	ResourceNames []string `pulumi:"resourceNames,optional"`
	Namespaces    []string `pulumi:"namespaces,optional"`
}

// Annotate describes the fields.
func (r *ShellOperatorRule) Annotate(n infer.Annotator) {
	n.Describe(r, "An RBAC rule for a ShellOperator's hooks.")
	n.Describe(&r.Resources, "Plural resource names, such as `deployments` or `deployments/scale`.")
	n.Describe(&r.Verbs, "The allowed verbs, such as `create` and `patch`.")
	n.Describe(&r.APIGroups, "The API groups. Default: each resource's group, if it is built in or in `crds`.")
	n.Describe(&r.ResourceNames, "Limit the rule to the objects with these names.")
	n.Describe(&r.Namespaces, "The namespaces where the rule applies; `*` means cluster-wide. "+
		"Default: the operator's namespace.")
}
