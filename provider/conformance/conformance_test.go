package conformance

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/openstackx/pulumi-openstackx/provider/internal/catalog/scs"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component/problem"
)

func TestOnlyChosenStandardsAndSeveritiesFailTheCheck(t *testing.T) {
	findings := []scs.Finding{
		{Standard: "SCS-0100", Subject: "noted", Severity: scs.SeverityInfo},
		{Standard: "SCS-0102", Subject: "advised", Severity: scs.SeverityWarning},
		{Standard: "SCS-0104", Subject: "required", Severity: scs.SeverityError},
		{Standard: scs.ImageMetadataDraft, Subject: "drafted", Severity: scs.SeverityError},
	}
	for name, test := range map[string]struct {
		standards      []string
		strict, passed bool
		subjects       []string
	}{
		"all, errors first":   {subjects: []string{"required", "advised", "noted"}},
		"a warning passes":    {standards: []string{"scs-0102"}, passed: true, subjects: []string{"advised"}},
		"unless strict":       {standards: []string{"SCS-0102"}, strict: true, subjects: []string{"advised"}},
		"the stable version":  {standards: []string{"scs-0102-v1"}, passed: true, subjects: []string{"advised"}},
		"a draft alone":       {standards: []string{"SCS-0102 V2"}, subjects: []string{"drafted"}},
		"each by its version": {standards: []string{"SCS-0102", "scs-0104-v2"}, passed: true, subjects: []string{"advised"}},
		"info always does":    {standards: []string{"SCS-0100"}, strict: true, passed: true, subjects: []string{"noted"}},
	} {
		standards, err := chosenStandards(test.standards)
		assert.NoError(t, err, name)
		result := judge(findings, standards, test.strict, &problem.List{})
		var subjects []string
		for _, finding := range result.Findings {
			subjects = append(subjects, finding.Subject)
		}
		assert.Equal(t, test.subjects, subjects, name)
		assert.Equal(t, test.passed, result.Passed, name)
	}
}

func TestAnUnknownStandardIsAnErrorAndNotAPass(t *testing.T) {
	_, err := chosenStandards([]string{"SCS-0102", "SCS-0101"})
	assert.ErrorContains(t, err, `standards[1]: "SCS-0101" is not a standard that can be checked; available: SCS-0100, SCS-0102, SCS-0103, SCS-0104`)
	_, err = chosenStandards([]string{"SCS-0103-v2"})
	assert.ErrorContains(t, err, "and the drafts SCS-0102-v2, SCS-0104-v2")
}
