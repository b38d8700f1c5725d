package images

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/openstackx/pulumi-openstackx/provider/internal/component/problem"
)

func TestMistakesInABootTest(t *testing.T) {
	for settings, want := range map[string]string{
		"bootTest: {}":                                                            "bootTest.flavor: is required",
		"bootTest: {flavor: f, timeout: 20}":                                      "bootTest.timeout",
		"bootTest: {flavor: f, timeout: 0s}":                                      "is not a duration from 1s",
		"bootTest: {flavor: f, expect: ' '}":                                      "bootTest.expect: is empty",
		"bootTest: {flavor: f, network: ''}":                                      "bootTest.network: is empty",
		"bootTest: {flavor: f, maxServers: 0}":                                    "bootTest.maxServers: must be at least 1",
		"bootTest: {flavor: f}, backend: stock":                                   "the stock back end does not support bootTest",
		"bootTest: {flavor: f}, orc: {namespace: n, secretName: s, cloudName: c}": "the orc back end does not support bootTest",
	} {
		_, err := planOf(t, settings+", "+withURL(""))
		if assert.ErrorContains(t, err, want, settings) {
			assert.Len(t, err.(problem.Error), 1, "%s\n%s", settings, err)
		}
	}
	_, err := planOf(t, withURL("bootTest: true"))
	assert.ErrorContains(t, err, "images[0].bootTest: the catalog has no bootTest")
}

func TestAnAmendmentOptsAStandardImageOut(t *testing.T) {
	p, err := planOf(t, "bootTest: {flavor: f}, standard: recommended, images: [{name: Debian 12, bootTest: false}]")
	require.NoError(t, err)
	tested := map[string]bool{}
	for _, e := range p.entries {
		tested[e.Name] = p.bootTestOf(e) != nil
	}
	assert.Subset(t, tested, map[string]bool{"Ubuntu 24.04": true, "Debian 12": false})
}
