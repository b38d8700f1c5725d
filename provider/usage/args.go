package usage

import "github.com/pulumi/pulumi-go-provider/infer"

// Args are the function's arguments.
type Args struct {
	Cloud   string   `pulumi:"cloud,optional"`
	Region  string   `pulumi:"region,optional"`
	Images  []string `pulumi:"images,optional"`
	Flavors []string `pulumi:"flavors,optional"`
}

// Annotate describes the arguments.
func (a *Args) Annotate(n infer.Annotator) {
	n.Describe(&a.Cloud, "The cloud to read, as an entry of clouds.yaml. Default: the provider's.")
	n.Describe(&a.Region, "The region. Default: the provider's.")
	n.Describe(&a.Images, "Only these images, by name or ID. The name of an ImageCatalog's entry stands for all of its builds. "+
		"Default: all, unless `flavors` is given.")
	n.Describe(&a.Flavors, "Only these flavors, by name or ID. Default: all, unless `images` is given.")
}
