package conformance

import "github.com/pulumi/pulumi-go-provider/infer"

// Args are the function's arguments.
type Args struct {
	Cloud     string   `pulumi:"cloud,optional"`
	Region    string   `pulumi:"region,optional"`
	Standards []string `pulumi:"standards,optional"`
	Strict    bool     `pulumi:"strict,optional"`
	Enforce   bool     `pulumi:"enforce,optional"`
}

// Annotate describes the arguments.
func (a *Args) Annotate(n infer.Annotator) {
	n.Describe(&a.Cloud, "The cloud to check, as an entry of clouds.yaml. Default: the provider's.")
	n.Describe(&a.Region, "The region. Default: the provider's.")
	n.Describe(&a.Standards, "The standards to check: `SCS-0100` (flavor names), `SCS-0102` (image metadata), "+
		"`SCS-0103` (standard flavors), `SCS-0104` (standard images), and the drafts `SCS-0102-v2` and `SCS-0104-v2`. "+
		"Default: all but the drafts.")
	n.Describe(&a.Strict, "Fail the check on warnings too. They are about what a standard only recommends.")
	n.Describe(&a.Enforce, "Fail the preview or update, with the findings, if the check does not pass. "+
		"The cloud must then be named in `cloud` or in the provider's settings.")
}
