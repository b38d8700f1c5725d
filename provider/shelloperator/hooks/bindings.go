package hooks

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/openstackx/pulumi-openstackx/provider/internal/component/problem"
)

// FolderVariable names the hooks folder, for shell-operator and for hooks that load `lib`.
const FolderVariable = "SHELL_OPERATOR_HOOKS_DIR"

// A Reader finds the hooks' configuration.
type Reader struct {
	// Env holds the pod's variables that are known and not secret.
	Env map[string]string
	// Run allows running hooks on this machine.
	Run      bool
	Problems *problem.List
}

// Watches checks every hook's configuration, and returns its Kubernetes bindings.
func (r Reader) Watches(ctx context.Context, files []File) (watches []Watch) {
	for _, hook := range files {
		if !hook.IsHook() {
			continue
		}
		place, config, err := r.configOf(ctx, files, hook)
		if err != nil {
			r.Problems.Add(hook.Place, err)
			continue
		}
		watches = append(watches, parseConfig(place, config, r.Problems)...)
	}
	return watches
}

// configOf takes a hook's configuration from its HOOK.yaml, from running it, or from its source.
func (r Reader) configOf(ctx context.Context, files []File, hook File) (place, config string, err error) {
	for _, file := range files {
		if file.Name == hook.Name+configSuffix {
			return file.Place, string(file.Content), nil
		}
	}
	if r.Run {
		config, err = r.run(ctx, files, hook)
		if err != nil {
			return "", "", fmt.Errorf("running it with --config failed: %w", err)
		}
		return hook.Place + " --config", config, nil
	}
	found, rest := configsIn(string(hook.Content), r.Env)
	reason := fmt.Sprintf("has %d string literals with `configVersion` instead of one", len(found))
	if len(found) == 1 {
		more := fragment.FindStringIndex(rest)
		if more == nil {
			return hook.Place, found[0], nil
		}
		reason = fmt.Sprintf("seems to print more of them in line %d", 1+strings.Count(rest[:more[1]], "\n"))
	}
	return "", "", fmt.Errorf("cannot determine its bindings, because it %s; put its --config output in %s%s beside it "+
		"or in its `config`, or set `runHooks`", reason, filepath.Base(hook.Name), configSuffix)
}

// fragment matches text that goes on with a configuration: the section of Kubernetes bindings, or a literal that starts
// with an entry of it.
var fragment = regexp.MustCompile(`(?m)(?:^|['"\x60]|\\n)[ \t]*kubernetes:[ \t]*(?:$|\\n|\[|['"])|` +
	`(?:<<.*\n|['"\x60])(?:\\n|\s)*- +\{?(?:(?:name|apiVersion|queue|group|allowFailure|executeHookOn\w+):(?:.*\n){0,8}?.*\b)?kind:`)

var (
	// opener matches the start of a string literal that may hold a configuration.
	opener = regexp.MustCompile(strings.Join([]string{
		`<<([-~]?)[ \t]*(['"\\]?)([A-Za-z_]\w*)[^\n]*\n`, // a here-document
		`@(["'])[ \t]*\n`,    // a PowerShell here-string
		`("""|''')(?:\\\n)?`, // a triple-quoted string
		`(['\x60])\s*(?:configVersion:|\{\s*"configVersion")`, // a quoted configuration
	}, "|"))
	versionKey = regexp.MustCompile(`(?m)(^|[{,])\s*["']?configVersion["']?\s*:`)
	variable   = regexp.MustCompile(`\\[$\\\x60]|\$(?:env:)?(\w+)|\$\{(?:env:)?(\w+)\}`)
	leadingTab = regexp.MustCompile(`(?m)^\t+`)
)

// configsIn returns the configurations in a script's literals, and the script without them. In both, lines keep their numbers.
func configsIn(script string, env map[string]string) (found []string, rest string) {
	blankLines := func(text string) string { return strings.Repeat("\n", strings.Count(text, "\n")) }
	keep := func(start, end int, text string) {
		if versionKey.MatchString(text) {
			found = append(found, blankLines(script[:start])+text)
			rest = script[:start] + blankLines(script[start:end]) + script[end:]
		}
	}
	for at := 0; ; {
		match := opener.FindStringSubmatchIndex(script[at:])
		if match == nil {
			break
		}
		group := func(n int) string { return script[at:][max(match[2*n], 0):max(match[2*n+1], 0)] }
		start, closer, expands := at+match[1], group(5), false
		switch {
		case group(3) != "":
			closer, expands = `(?m)^[ \t]*`+group(3)+`$`, group(2) == ""
		case group(4) != "":
			closer, expands = `(?m)^`+group(4)+`@`, group(4) == `"`
		case group(6) != "":
			start, closer = at+match[13], group(6)
		}
		end := regexp.MustCompile(closer).FindStringIndex(script[start:])
		if end == nil {
			at = start
			continue
		}
		text := script[start : start+end[0]]
		if group(1) == "-" {
			text = leadingTab.ReplaceAllString(text, "")
		}
		if expands {
			text = expand(text, env)
		}
		keep(start, start+end[0], text)
		at = start + end[1]
	}
	if len(found) == 0 {
		// A Python or JavaScript dictionary counts if it is also valid JSON, because it then has no variables.
		for _, match := range versionKey.FindAllStringIndex(script, -1) {
			var object json.RawMessage
			if json.NewDecoder(strings.NewReader(script[match[0]:])).Decode(&object) == nil && object[0] == '{' {
				keep(match[0], match[0]+len(object), string(object))
			}
		}
	}
	return found, rest
}

// expand fills in the variables that it knows.
func expand(text string, env map[string]string) string {
	return variable.ReplaceAllStringFunc(text, func(match string) string {
		if match[0] == '\\' {
			return match[1:]
		}
		names := variable.FindStringSubmatch(match)
		if value, known := env[names[1]+names[2]]; known {
			return value
		}
		return match
	})
}

// run gives a hook a copy of the folder and, of this machine's environment, only PATH.
func (r Reader) run(ctx context.Context, files []File, hook File) (string, error) {
	folder, err := os.MkdirTemp("", "hooks")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(folder) //nolint:errcheck // a leftover is harmless
	for _, file := range files {
		location := filepath.Join(folder, file.Name)
		if err := os.MkdirAll(filepath.Dir(location), 0o700); err != nil {
			return "", err
		}
		if err := os.WriteFile(location, file.Content, 0o700); err != nil {
			return "", err
		}
	}
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	var stderr bytes.Buffer
	command := exec.CommandContext(ctx, filepath.Join(folder, hook.Name), "--config")
	command.Dir = folder // only a run for an event is in the hook's own folder
	command.Stderr = &stderr
	command.WaitDelay = time.Second
	for name, value := range r.Env {
		command.Env = append(command.Env, name+"="+value)
	}
	command.Env = append(command.Env, "PATH="+os.Getenv("PATH"), "HOME="+folder, FolderVariable+"="+folder)
	output, err := command.Output()
	if ctx.Err() != nil {
		return "", errors.New("it did not finish within a minute")
	}
	if err != nil {
		return "", fmt.Errorf("%w: %.2000s", err, bytes.TrimSpace(stderr.Bytes()))
	}
	return string(normalise(output)), nil
}
