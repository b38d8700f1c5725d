package usage

import "github.com/pulumi/pulumi-go-provider/infer"

// Result is the function's result.
type Result struct {
	Images      []Usage `pulumi:"images"`
	Flavors     []Usage `pulumi:"flavors"`
	AllProjects bool    `pulumi:"allProjects"`
	Cloud       string  `pulumi:"cloud"`
}

// Annotate describes the result.
func (r *Result) Annotate(n infer.Annotator) {
	n.Describe(&r.Images, "The images, hidden and unused ones included, by name.")
	n.Describe(&r.Flavors, "The flavors, private and unused ones included, by name.")
	n.Describe(&r.AllProjects, "Whether the credentials could see the servers and volumes of all projects. "+
		"If not, an image or flavor with no users here may still have some.")
	n.Describe(&r.Cloud, "What was read: Keystone's URL, followed by the region if one is named.")
}

// Usage is an image or a flavor with its users.
type Usage struct {
	ID       string         `pulumi:"id"`
	Name     string         `pulumi:"name"`
	Servers  []UsageItem    `pulumi:"servers"`
	Volumes  []UsageItem    `pulumi:"volumes"`
	Projects []UsageProject `pulumi:"projects"`
}

// Annotate describes the fields.
func (u *Usage) Annotate(n infer.Annotator) {
	n.Describe(u, "An image or a flavor, with what uses it.")
	n.Describe(&u.ID, "Its ID.")
	n.Describe(&u.Name, "Its name. It is empty for one that is in use, and has been deleted or is not visible to the credentials.")
	n.Describe(&u.Servers, "The servers that were made from it, or that have one of `volumes` attached.")
	n.Describe(&u.Volumes, "The volumes that were made from the image. A flavor has none.")
	n.Describe(&u.Projects, "The projects of those servers and volumes.")
}

// UsageItem is a server or a volume.
type UsageItem struct {
	ID        string `pulumi:"id"`
	Name      string `pulumi:"name"`
	Status    string `pulumi:"status"`
	ProjectID string `pulumi:"projectId"`
}

// Annotate describes the fields.
func (i *UsageItem) Annotate(n infer.Annotator) {
	n.Describe(i, "A server or a volume that uses an image or a flavor.")
	n.Describe(&i.ID, "Its ID.")
	n.Describe(&i.Name, "Its name.")
	n.Describe(&i.Status, "Its status in Nova or Cinder, such as `SHUTOFF` or `in-use`.")
	n.Describe(&i.ProjectID, "The ID of its project.")
}

// UsageProject is a project.
type UsageProject struct {
	ID   string `pulumi:"id"`
	Name string `pulumi:"name"`
}

// Annotate describes the fields.
func (p *UsageProject) Annotate(n infer.Annotator) {
	n.Describe(p, "A project that uses an image or a flavor.")
	n.Describe(&p.ID, "Its ID.")
	n.Describe(&p.Name, "Its name. It is empty if the project has been deleted, or the credentials may not list projects.")
}
