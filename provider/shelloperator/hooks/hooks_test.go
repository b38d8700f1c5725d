package hooks

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/openstackx/pulumi-openstackx/provider/internal/component/problem"
	"github.com/openstackx/pulumi-openstackx/provider/internal/kube"
)

const script = "#!/bin/sh\n"

func inFolderWith(t *testing.T, files map[string]string) {
	t.Chdir(t.TempDir())
	for name, content := range files {
		require.NoError(t, os.MkdirAll(filepath.Dir(name), 0o755))
		require.NoError(t, os.WriteFile(name, []byte(content), 0o644))
	}
}

func TestCollect(t *testing.T) {
	inFolderWith(t, map[string]string{
		"hooks/a.sh": "\ufeff#!/bin/sh\r\necho\r\n", "hooks/a.sh~": script, "hooks/.git/config": "", "hooks/README.md": "",
		"hooks/deep/b": "\xff\xfe#\x00!\x00s\x00h\x00\r\x00\n\x00", "hooks/deep/lib/tool": script, "hooks/data.yml": script,
		"one.sh": script, "one.sh.yaml": "", "shared/blob": "\x00\r\n",
	})
	var problems problem.List
	files := Collect(t.Context(), []Source{{Path: "hooks"}, {Path: "one.sh", Name: "z.sh"}}, []Source{{Path: "shared"}}, &problems)
	require.NoError(t, problems.Err())
	var found []string
	for _, f := range files {
		found = append(found, fmt.Sprintf("%s %q hook=%t x=%t", f.Name, f.Content, f.IsHook(), f.Executable))
	}
	assert.Equal(t, []string{
		`README.md "" hook=false x=false`, `a.sh "#!/bin/sh\necho\n" hook=true x=true`, `data.yml "#!/bin/sh\n" hook=false x=false`,
		`deep/b "#!sh\n" hook=true x=true`, `deep/lib/tool "#!/bin/sh\n" hook=false x=true`, `lib/blob "\x00\r\n" hook=false x=false`,
		`z.sh "#!/bin/sh\n" hook=true x=true`, `z.sh.yaml "" hook=false x=false`,
	}, found)
}

func TestOnlyScriptsAndHookConfigurationsAreNormalised(t *testing.T) {
	const windows, unix = "\ufeffa\r\nb\r\n", "a\nb\n"
	for name, test := range map[string]struct{ given, want string }{
		"hook.sh.yaml":   {windows, unix},
		"lib/sourced.sh": {windows, unix},
		"lib/common":     {windows, unix},
		"lib/wide.ps1":   {"\xff\xfea\x00\r\x00\n\x00", "a\n"},
		"lib/latin1.x":   {"#!/bin/sh\r\n\xe9", "#!/bin/sh\n\xe9"},
		"other.yaml":     {windows, windows},
		"lib/table.csv":  {windows, windows},
		"lib/key":        {"\x9c\r\xe1", "\x9c\r\xe1"},
		"lib/like-utf16": {"\xff\xfe\r\x01", "\xff\xfe\r\x01"},
		"lib/archive.sh": {"#!/bin/sh\n\x00\r", "#!/bin/sh\n\x00\r"},
	} {
		inFolderWith(t, map[string]string{"hook.sh": script, name: test.given})
		var problems problem.List
		files := Collect(t.Context(), []Source{{Path: "."}}, nil, &problems)
		require.NoError(t, problems.Err())
		found := slices.IndexFunc(files, func(file File) bool { return file.Name == name })
		assert.Equal(t, test.want, string(files[found].Content), name)
	}
}

func TestCollectRefuses(t *testing.T) {
	inFolderWith(t, map[string]string{"docs/a.md": "", "loop/a.md": ""})
	require.NoError(t, os.Symlink(".", "loop/again"))
	require.NoError(t, os.Symlink(".", "loop/more"))
	for message, sources := range map[string][]Source{
		"either `path` or `content`": {{}},
		"is required with `content`": {{Text: script}},
		"must be a relative path":    {{Name: "../a", Text: script}},
		"has no shebang":             {{Name: "a", Text: "\n" + script}},
		"would not run":              {{Name: "lib/a", Text: script}},
		"is already used by":         {{Name: "a", Text: script}, {Name: "./a", Text: script}},
		"is also a folder":           {{Name: "a", Text: script}, {Name: "a/b", Text: script}},
		"cannot be mounted":          {{Name: "a:b", Text: script}},
		"Pulumi project's folder":    {{Path: "missing"}},
		"there is no hook":           {{Path: "docs"}},
		"applies to a single hook":   {{Path: "docs", Config: "x"}},
		"more than 200":              {{Path: "loop"}},
		"a ConfigMap holds":          {{Name: "a", Text: script + strings.Repeat("#", kube.MaxDataBytes-len(script)+1)}},
	} {
		var problems problem.List
		Collect(t.Context(), sources, nil, &problems)
		assert.ErrorContains(t, problems.Err(), message)
	}
}

func watchesOf(t testing.TB, body string, run bool) ([]Watch, error) {
	reader := Reader{Env: map[string]string{"NS": "tools"}, Run: run, Problems: &problem.List{}}
	files := []File{NewFile("hook", "hook", []byte(script+body)), NewFile("lib/kind", "kind", []byte("kind=Pod"))}
	return reader.Watches(t.Context(), files), reader.Problems.Err()
}

const (
	podsYAML = "configVersion: v1\nkubernetes:\n- kind: Pod\n  namespace: {nameSelector: {matchNames: [tools]}}\n"
	podsJSON = `{"configVersion": "v1", "kubernetes": [{"kind": "Pod", "namespace": {"nameSelector": {"matchNames": ["tools"]}}}]}`
)

var spellings = map[string]string{
	"here-document":   "cat <<EOF\n" + podsYAML + "EOF\nkubectl apply -f - <<EOF\nkind: Secret\nEOF\n",
	"quoted":          "jq . <<<x\ncat << 'END' | cat\n" + podsJSON + "\nEND\n",
	"tabs":            "\tcat <<-EOF\n\t" + strings.ReplaceAll(podsYAML, "\n", "\n\t") + "EOF\n",
	"variable":        "cat <<EOF\n" + strings.ReplaceAll(podsYAML, "tools", "${NS}") + "EOF\n",
	"echo":            "# it's configured here\necho '" + podsYAML + "'\n",
	"echo of JSON":    "echo '" + podsJSON + "'\n",
	"PowerShell":      "Write-Output @\"\n" + strings.ReplaceAll(podsYAML, "tools", "$env:NS") + "\"@\n",
	"Python":          "\"\"\"A hook.\"\"\"\nprint(\"\"\"\\\n" + podsYAML + "\"\"\")\n",
	"dictionary":      "print(json.dumps(" + podsJSON + "))\n",
	"template string": "console.log(`\n" + podsYAML + "`)\n",
}

func TestBindingsAreReadFromTheText(t *testing.T) {
	for name, body := range spellings {
		watches, err := watchesOf(t, body, false)
		require.NoError(t, err, name)
		require.Len(t, watches, 1, name)
		assert.Equal(t, Watch{Place: watches[0].Place, Kind: "Pod", Namespaces: []string{"tools"}}, watches[0], name)
	}
}

func TestBindingsAreNeverGuessed(t *testing.T) {
	for message, body := range map[string]string{
		"it has 0 string literals":                   `print(json.dumps({"configVersion": "v1", "kubernetes": [{"kind": Pod}]}))`,
		"it has 2 string literals":                   spellings["echo"] + spellings["tabs"],
		`"$OTHER" determines the permissions`:        "cat <<EOF\n" + strings.ReplaceAll(podsYAML, "tools", "$OTHER") + "EOF\n",
		`hook:6: matchNames: "$NS" determines the p`: "cat <<'EOF'\n" + strings.ReplaceAll(podsYAML, "tools", "$NS") + "EOF\n",
	} {
		_, err := watchesOf(t, body, false)
		assert.ErrorContains(t, err, message)
	}
}

func TestHooksRunOnlyWhenAsked(t *testing.T) {
	t.Setenv("OS_PASSWORD", "private")
	ran := filepath.Join(t.TempDir(), "ran")
	body := "env >" + ran + "\n. $SHELL_OPERATOR_HOOKS_DIR/lib/kind\n" + `printf "%sVersion: v1\nkubernetes: [{kind: $kind}]\n" config`
	_, err := watchesOf(t, body, false)
	require.ErrorContains(t, err, "cannot determine its bindings")
	require.NoFileExists(t, ran)

	watches, err := watchesOf(t, body, true)
	require.NoError(t, err)
	assert.Equal(t, []Watch{{Place: "hook --config:2", Kind: "Pod"}}, watches)
	env, err := os.ReadFile(ran)
	require.NoError(t, err)
	assert.Contains(t, string(env), "NS=tools")
	assert.NotContains(t, string(env), "private")

	_, err = watchesOf(t, "echo broken >&2; exit 3", true)
	assert.ErrorContains(t, err, "exit status 3: broken")
}

func TestConfigurationsAreChecked(t *testing.T) {
	for config, message := range map[string]string{
		"onStartup: 1\nsettings: {executionBurst: 1, executionMinInterval: 3s}": "",
		"schedule: [{crontab: '*/5 0-23 1,15 JAN ?'}, {crontab: '@every 1m'}]":  "",
		"schedule: [{crontab: $WHEN, allowFailure: true}]":                      "",
		"kubernetes: [{name: a, kind: po, includeSnapshotsFrom: [a]}]":          "",
		"kubernetes: [{kind: Pod, executeHookOnEvent: []}]":                     "",
		"":                                    "declares no binding",
		"kubernets: []":                       `did you mean "kubernetes"?`,
		"kubernetes: []":                      "is empty",
		"onStartup: first":                    "not a whole number",
		"kubernetesValidating: [{name: a}]":   "webhooks need",
		"schedule: [{crontab: '* * *'}]":      "has 3 fields",
		"schedule: [{crontab: '0 24 * * *'}]": "range is 0 to 23",
		"kubernetes: [{name: a}]":             `"kind" is missing`,
		"kubernetes: [{kind: Pod, apiVersion: apps}]":                                "not an API version",
		"kubernetes: [{kind: Pod, nameSelector: [a]}]":                               "expected a mapping",
		"kubernetes: [{kind: Pod, namespace: tools}]":                                "expected a mapping",
		"kubernetes: [{kind: Pod, allowFailure: 'true'}]":                            "without quotes",
		"kubernetes: [{kind: Pod, includeSnapshotsFrom: [b]}]":                       `is named "b"`,
		"kubernetes: [{kind: Pod, labelSelector: {matchLabels: {a: true}}}]":         "put it in quotes",
		"kubernetes: [{kind: Pod, fieldSelector: {matchExpressions: [{field: a}]}}]": `"operator" is missing`,
	} {
		var problems problem.List
		parseConfig("hook", "configVersion: v1\n"+config, &problems)
		if message == "" {
			assert.NoError(t, problems.Err(), config)
		} else {
			assert.ErrorContains(t, problems.Err(), message, config)
		}
	}
}

// The cases follow pkg/hook/config of shell-operator v1.20.3.
func TestWhatShellOperatorRefusesIsRefused(t *testing.T) {
	pods := func(fields string) string { return "kubernetes: [{kind: Pod, " + fields + "}]" }
	field := func(name, value string) string {
		return "fieldSelector: {matchExpressions: [{field: " + name + ", operator: '=', value: " + value + "}]}"
	}
	for _, test := range [][2]string{
		{"settings: {executionBurst: 1}", `"executionMinInterval" is missing`},
		{"settings: {executionMinInterval: 3s}", `"executionBurst" is missing`},
		{"settings: {executionMinInterval: 3, executionBurst: 1}", "give it a unit"},
		{"settings: {executionMinInterval: 3s, executionBurst: '1'}", "settings.executionBurst: must be a whole number"},
		{"onStartup: '1'", "without quotes"},
		{"onStartup: 1\nschedule:", "schedule: is empty"},
		{"onStartup: 1\n---\n" + pods("name: a"), "only the first YAML document"},
		{pods("labelSelector: {matchLabels: {version: 1.10}}"), "kubernetes[0].labelSelector.matchLabels.version: must be a string"},
		{pods("labelSelector: {matchLabels: {a: y}}"), "must be a string"},
		{pods("labelSelector: {matchLabels: {allowFailure: 'true', b: '', c: $X}}"), ""},
		{pods("labelSelector: {matchLabels: {a: b c}}"), "not a valid label selector"},
		{pods("labelSelector: {matchExpressions: [{key: a, operator: In}]}"), "not a valid label selector"},
		{pods("labelSelector: {matchExpressions: [{key: a, operator: Exists, values: [b]}]}"), "not a valid label selector"},
		{pods("labelSelector: {matchExpressions: [{key: a, operator: In, values: [1]}]}"), "must be a string"},
		{pods("labelSelector: {}"), "is empty"},
		{pods("namespace: {labelSelector: {}}"), "is empty"},
		{pods("namespace: {nameSelector: {matchNames: [2024]}}"), "must be a string"},
		{pods(field("spec.hostNetwork", "true")), "must be a string"},
		{pods(field("metadata.name", "a")), ""},
		{pods(field("metadata.name", "a") + ", nameSelector: {matchNames: [a]}"), "cannot be combined"},
		{pods("name: 1"), "must be a string"},
		{pods("queue: [a]"), "expected a single value"},
		{pods("jqFilter: '{a: .b} | keys'"), ""},
		{pods("jqFilter: '.a |'"), "not a valid filter"},
		{pods("jqFilter: '.a | lenght'"), "lenght/0"},
		{pods("includeSnapshotsFrom: [kubernetes]"), ""},
		{"kubernetes: [{kind: Pod, name: a, includeSnapshotsFrom: [a]}, {kind: Node, name: a}]", "several"},
		{"schedule: [{crontab: '@reboot'}]", "is not a schedule"},
		{"schedule: [{crontab: '@every 1d'}]", "is not a schedule"},
		{"schedule: [{crontab: '0 22-6 * * *'}]", "field 2"},
		{"schedule: [{crontab: '0 0 * MON *'}]", "field 4"},
		{"schedule: [{crontab: 'TZ=UTC 0 0 * * Mon-FRI'}]", ""},
	} {
		var problems problem.List
		parseConfig("hook", "configVersion: v1\n"+test[0], &problems)
		if test[1] == "" {
			assert.NoError(t, problems.Err(), test[0])
		} else {
			assert.ErrorContains(t, problems.Err(), test[1], test[0])
		}
	}
}

func TestAConfigurationInPiecesIsRefused(t *testing.T) {
	first := spellings["here-document"]
	for _, more := range []string{
		"cat <<EOF\n- kind: Node\nEOF\n", "cat <<-'EOF'\n\t- name: nodes\n\t  apiVersion: v1\n\t  kind: Node\nEOF\n",
		"cat <<EOF\nonStartup: 1\nkubernetes:\n- kind: Node\nEOF\n", `[ -z "$ALL" ] || echo '- {kind: Node}'`,
		`printf 'kubernetes:\n- kind: Node\n'`, "print(\"\"\"\n- apiVersion: v1\n  kind: Node\n\"\"\")",
	} {
		_, err := watchesOf(t, first+more, false)
		assert.ErrorContains(t, err, "seems to print more of them", more)
	}
	_, err := watchesOf(t, first+"kubectl apply -f - <<EOF\nkind: RoleBinding\nsubjects:\n- kind: User\nEOF\necho 'kubernetes: done'", false)
	assert.NoError(t, err)
}

func TestAHelperIsMountedWhereItIsAndNotRun(t *testing.T) {
	inFolderWith(t, map[string]string{
		"hook.sh":        script + ". /hooks/common/util.sh; source \"$dir/log.sh\"; for f in parts/*; do . $f; done; ./other.sh",
		"common/util.sh": "a() { :; }", "log.sh": script, "parts/one": "", "other.sh": script,
	})
	var problems problem.List
	executable := map[string]bool{}
	for _, file := range Collect(t.Context(), []Source{{Path: "."}}, nil, &problems) {
		executable[file.Name] = file.Executable
	}
	require.NoError(t, problems.Err())
	assert.Equal(t, map[string]bool{"hook.sh": true, "other.sh": true, "common/util.sh": false, "log.sh": false, "parts/one": false}, executable)

	Collect(t.Context(), []Source{{Name: "a", Text: script + "# as in b"}, {Name: "b", Text: "echo configVersion: v1"}}, nil, &problems)
	assert.ErrorContains(t, problems.Err(), "has no shebang", "a hook that lacks it")
}

func TestConfigRunsInTheHooksFolder(t *testing.T) {
	reader := Reader{Run: true, Problems: &problem.List{}}
	files := []File{NewFile("deep/hook", "hook", []byte(script+"cat lib/config")), NewFile("lib/config", "config", []byte(podsYAML))}
	assert.Len(t, reader.Watches(t.Context(), files), 1)
	assert.NoError(t, reader.Problems.Err())
}

func FuzzWatches(f *testing.F) {
	for _, body := range spellings {
		f.Add(body)
	}
	f.Fuzz(func(t *testing.T, body string) {
		watches, err := watchesOf(t, body, false)
		for _, watch := range watches {
			for _, namespace := range watch.Namespaces {
				if err == nil {
					assert.True(t, kube.IsDNSLabel(namespace), namespace)
				}
			}
		}
	})
}
