package examples

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/openstackx/pulumi-openstackx/tests/support/lab"
	"github.com/openstackx/pulumi-openstackx/tests/support/pipeline"
)

const (
	inStack     = "urn:pulumi:dev::team::"
	bastionType = "openstackx:index:BastionStack"
	addressType = "openstack:networking/floatingIp:FloatingIp"
)

func bastionURN(name string) string { return inStack + bastionType + "::" + name }

// engineStep is an event of the engine. The resource is a child of the bastion of that name, if there is one.
func engineStep(op, bastion, kind, name string) lab.Object {
	types, parent := kind, inStack+"pulumi:pulumi:Stack::team-dev"
	if bastion != "" {
		types, parent = bastionType+"$"+kind, bastionURN(bastion)
	}
	return lab.Object{"resourcePreEvent": lab.Object{"metadata": lab.Object{
		"op": op, "urn": inStack + types + "::" + name, "type": kind, "old": lab.Object{"parent": parent},
	}}}
}

func diagnostic(severity, urn, message string) lab.Object {
	return lab.Object{"diagnosticEvent": lab.Object{"severity": severity, "urn": urn, "message": message + "\n"}}
}

func postSummary(t *testing.T, variables []string, log string, events ...lab.Object) *exec.Cmd {
	var lines strings.Builder
	for _, event := range events {
		require.NoError(t, json.NewEncoder(&lines).Encode(event))
	}
	command := exec.Command("python3", "-B", lab.Path("examples/ci/post.py"), "team/dev", "0", "events", "log")
	command.Dir, command.Env = t.TempDir(), slices.Concat(os.Environ(), pipeline.NoPullRequest, variables)
	require.NoError(t, os.WriteFile(filepath.Join(command.Dir, "events"), []byte(lines.String()), 0o644))
	require.NoError(t, os.WriteFile(filepath.Join(command.Dir, "log"), []byte(log), 0o644))
	return command
}

func TestTheSummaryStartsWithWhatIsLostAndKeepsTextAsText(t *testing.T) {
	t.Parallel()
	host := pipeline.GitHub(t)
	lab.Run(t, postSummary(t, append(host.Env, `CREDENTIAL_FILES={"password": "p@ssword-1"} https://ci:deploy-token@host`), "~ a:b:Port: (refresh)\n    + tags: []\n    + a:b:Port: (create)\n```\n/merge\r/close\n</details>\n"+pipeline.Token+" p@ssword-1 deploy-token",
		diagnostic("info", bastionURN("a"), "[create] a: Creates @all `x` <img> #1.\n[interrupt] a: Replaces the server."),
		engineStep("replace", "a", "openstack:compute/instance:Instance", "a-server"),
		diagnostic("info", inStack+"pulumi:pulumi:Stack::team-dev", "[delete] a program's own print"),
		diagnostic("info", bastionURN("b"), "[update] b: Changes a rule."),
		engineStep("delete-replaced", "b", addressType, "b-pending"),
		diagnostic("warning", bastionURN("b"), "the update will deploy everything else, and then fail: nobody can log in"),
		engineStep("create-replacement", "", addressType, "own\n# heading"),
		engineStep("replace", "", addressType, "own\n# heading"),
		engineStep("delete-replaced", "", addressType, "own\n# heading"),
		engineStep("delete", "gone", "openstackx:index:Memory", "gone-mark"),
		engineStep("delete", "gone", addressType, "gone-floating-ip"),
		engineStep("delete", "", bastionType, "gone"),
		engineStep("same", "", addressType, "stays")))

	shown, folded := host.Summary(t)
	assert.Equal(t, strings.ReplaceAll(`### Preview of ' team/dev ' at ' 01234567 '

- **Will fail** ' b: nobody can log in '
- **Delete** ' b: Deletes 1 FloatingIp (b-pending). '
- **Delete** ' gone: Removes the whole BastionStack, with 1 FloatingIp (gone-floating-ip). '
- **Replace** ' a: Replaces 1 Instance (a-server). '
- **Replace** ' Replaces 1 FloatingIp (own # heading). '
- **Interrupt** ' a: Replaces the server. '
- **Update** ' b: Changes a rule. '
- **Create** '' a: Creates @all 'x' <img> #1. ''

Resources in all: 4 to delete, 2 to replace.
`, "'", "`"), strings.SplitN(shown, "\n", 2)[1])
	assert.Contains(t, folded, "````text\n     + a:b:Port: (create)\n ```\n /merge /close\n </details>\n [secret] [secret] [secret]\n````\n\n</details>")
}

// summaryOf returns the posted comment's two parts.
func summaryOf(t *testing.T, variables []string, log string, events ...lab.Object) (shown, folded string) {
	host := pipeline.GitHub(t)
	lab.Run(t, postSummary(t, slices.Concat(host.Env, variables), log, events...))
	return host.Summary(t)
}

func TestTheSummaryMasksSecretsHoweverTheyAreWritten(t *testing.T) {
	t.Parallel()
	const files = `clouds:
  prod-token:
    auth:
      password: correct horse battery staple # a comment
      application_credential_secret: >-
        folded over
        two lines
      username: somebody
users:
- token: |
    literal-block
  name: everybody
- password: 'it''s quoted'
- password: "back\\slash \"too\""
- {password: in a flow, user: x}
- password:
    on the next line
`
	const public = "somebody everybody oci://registry:5000/image@sha256 https://git@host/repository"
	for printed, want := range map[string]string{
		"postgres://pulumi:S3cretPassw0rd@db/state":       "postgres://pulumi:[secret]@db/state",
		"redis://:pw@db amqp://me@site:p@s/s@db":          "redis://:[secret]@db amqp://me@site:[secret]@db",
		"postgres://db/state?password=pw&sslmode=require": "postgres://db/state?password=[secret]&sslmode=require",
		"S3cretPassw0rd, correct horse battery staple":    "[secret], [secret]",
		"folded over two lines, literal-block":            "[secret], [secret]",
		`it's quoted, back\slash "too"`:                   "[secret], [secret]",
		"in a flow, on the next line":                     "[secret], [secret]",
		public:                                            public,
	} {
		shown, folded := summaryOf(t, []string{"CREDENTIAL_FILES=" + files, "PULUMI_BACKEND_URL=postgres://pulumi:S3cretPassw0rd@db/state"},
			printed, diagnostic("error", "", printed))
		assert.Contains(t, shown, "` "+want+" `")
		assert.Contains(t, folded, "\n "+want+"\n")
	}
}

func TestTheSummaryNamesALostResourceThatLooksLikeAChild(t *testing.T) {
	t.Parallel()
	const catalog = "openstackx:index:FlavorCatalog"
	flavor := func(name string) lab.Object {
		const kind = "openstack:compute/flavor:Flavor"
		return lab.Object{"resourcePreEvent": lab.Object{"metadata": lab.Object{
			"op": "delete", "urn": inStack + catalog + "$" + kind + "::" + name, "type": kind, "old": lab.Object{"parent": inStack + catalog + "::flavors"},
		}}}
	}
	shown, _ := summaryOf(t, nil, "",
		diagnostic("info", bastionURN("a"), "[delete] a: Removes a rule."),
		engineStep("delete", "a", "openstack:blockstorage/volume:Volume", "a-data"),
		engineStep("replace", "a", addressType, "a-spare"),
		engineStep("replace", "a", "openstackx:index:SecurityRules", "a-rules"),
		engineStep("create", "a", addressType, "a-new"),
		diagnostic("info", inStack+catalog+"::flavors", "[delete] flavors: Deletes the flavor old."),
		flavor("old@RegionOne-74da5a"), flavor("own"))
	assert.Contains(t, shown, "a: Deletes 1 Volume (a-data).")
	assert.Contains(t, shown, "a: Replaces 1 FloatingIp (a-spare).")
	assert.Contains(t, shown, "Deletes 1 Flavor (own).")
	assert.Equal(t, 5, strings.Count(shown, "\n- "), shown)
}

func TestTheSummaryNamesAHundredLosses(t *testing.T) {
	t.Parallel()
	var events []lab.Object
	for i := range 101 {
		for _, op := range []string{"delete", "replace", "create"} {
			events = append(events, engineStep(op, "", addressType, fmt.Sprintf("address-to-%s-%03d", op, i)))
		}
	}
	long := "[interrupt] a: Restarts " + strings.Repeat("a workload, ", 99) + "and the last."
	shown, _ := summaryOf(t, nil, "", append(events, diagnostic("info", bastionURN("a"), long))...)
	for _, end := range []string{"delete-099 and 1 more).", "replace-099 and 1 more).", "create-009 and 91 more).", "and the last."} {
		assert.Contains(t, shown, end)
	}

	shown, _ = summaryOf(t, nil, "", append(events, diagnostic("info", bastionURN("a"), "[delete] a: "+strings.Repeat("ü", 70000)))...)
	assert.Contains(t, shown, "replace-099 and 1 more).", "a line that is too long must push out no other")
}

func TestTheSummaryIsOneCommentWithinTheHostsLimit(t *testing.T) {
	t.Parallel()
	for name, start := range map[string]func(*testing.T) *pipeline.Host{"GitHub": pipeline.GitHub, "GitLab": pipeline.GitLab} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			other, host := start(t), start(t)
			lab.Run(t, postSummary(t, other.Env, ""))
			copied, _ := other.Summary(t)
			assert.Contains(t, copied, "No changes.")
			for range 130 {
				host.Say(copied)
			}
			lab.Run(t, postSummary(t, host.Env, ""))

			var events []lab.Object
			for i := range 300 {
				events = append(events, diagnostic("info", bastionURN(fmt.Sprint(i)), fmt.Sprint("[create] ", i, ": ", strings.Repeat("ü", 5000))))
			}
			lab.Run(t, postSummary(t, host.Env, strings.Repeat(strings.Repeat("ü", 99)+"\n", 12000), append(events, engineStep("delete", "", addressType, "last"))...))
			shown, folded := host.Summary(t)
			assert.Regexp(t, `(?s)\n\n- \*\*Delete\*\* . Deletes 1 FloatingIp \(last\).*Not shown:\*\* \d+ Create`, shown)
			assert.Regexp(t, `^<summary>Diff: the first \d+ of 12000 lines`, folded)

			output, err := postSummary(t, append(host.Env, "GITHUB_TOKEN=expired", "GITLAB_TOKEN=expired"), "").CombinedOutput()
			assert.Error(t, err)
			assert.Regexp(t, "401.*_TOKEN must be allowed to comment", string(output))
		})
	}
}
