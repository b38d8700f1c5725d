package conformance

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pulumi/pulumi-go-provider/infer"

	"github.com/openstackx/pulumi-openstackx/provider/internal/catalog/scs"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component/problem"
	"github.com/openstackx/pulumi-openstackx/provider/internal/fetch"
	"github.com/openstackx/pulumi-openstackx/provider/internal/openstack"
)

// settingsNote is needed because the engine gives a function only its own package's settings.
const settingsNote = "Pulumi does not pass the stack's `openstack:` settings to a function: " +
	"it authenticates with its argument `cloud`, with the same settings under `openstackx:`, or with `OS_CLOUD` or `OS_*`."

// CheckConformance is the checkConformance function.
type CheckConformance struct{}

// Annotate describes the function.
func (f *CheckConformance) Annotate(n infer.Annotator) {
	n.Describe(f, "Reports where the cloud's flavors and images do not conform to SCS-0100, SCS-0102, SCS-0103 and SCS-0104. "+
		"It only reads, and needs no administrator. "+settingsNote)
}

// Invoke reads the cloud and checks it.
func (*CheckConformance) Invoke(
	ctx context.Context, request infer.FunctionRequest[Args],
) (response infer.FunctionResponse[Result], err error) {
	args := request.Input
	standards, err := chosenStandards(args.Standards)
	if err != nil {
		return response, err
	}
	settings := openstack.SettingsOf(ctx)
	settings.Cloud = cmp.Or(args.Cloud, settings.Cloud)
	if args.Enforce && settings.Cloud == "" && settings.AuthURL == "" {
		return response, errors.New("enforce: nothing names the cloud to check, and the one in OS_CLOUD or OS_AUTH_URL may not be " +
			"the stack's, whose `openstack:` settings Pulumi does not pass to a function; " +
			"set the argument `cloud`, or openstackx:cloud or openstackx:authUrl, or pass an openstackx.Provider that has one of them")
	}
	session, err := settings.Connect(ctx, args.Region)
	if err != nil {
		return response, fmt.Errorf("%w. Note that %s", err, settingsNote)
	}
	findings, err := survey(ctx, session, standards)
	if err != nil {
		return response, err
	}
	var failures problem.List
	response.Output = judge(findings, standards, args.Strict, &failures)
	response.Output.Cloud = strings.TrimSpace(fetch.Redact(session.Login.Auth.IdentityEndpoint) + " " + session.Region)
	if args.Enforce && !response.Output.Passed {
		return response, fmt.Errorf("the cloud at %s does not conform: %w", response.Output.Cloud, failures.Err())
	}
	return response, nil
}

// judge orders the findings of the chosen standards, and adds those that fail the check to failures.
func judge(findings []scs.Finding, standards []string, strict bool, failures *problem.List) Result {
	result := Result{Findings: []ConformanceFinding{}}
	for _, severity := range []scs.Severity{scs.SeverityError, scs.SeverityWarning, scs.SeverityInfo} {
		for _, finding := range findings {
			if finding.Severity != severity || !slices.Contains(standards, finding.Standard) {
				continue
			}
			result.Findings = append(result.Findings, ConformanceFinding{
				Standard: finding.Standard, Subject: finding.Subject, Severity: string(severity), Message: finding.Message,
			})
			if severity == scs.SeverityError || strict && severity == scs.SeverityWarning {
				failures.Addf(finding.Standard+": "+finding.Subject, "%s", finding.Message)
			}
		}
	}
	result.Passed = failures.Len() == 0
	return result
}
