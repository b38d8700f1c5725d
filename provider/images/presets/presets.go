// Package presets has the built-in image definitions, and their publishers' public keys.
package presets

import (
	"bytes"
	"embed"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/openstackx/pulumi-openstackx/provider/internal/catalog/scs"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component/problem"
)

var (
	//go:embed presets.yaml
	definitions []byte
	//go:embed keys/*.asc
	keys embed.FS
)

// A Preset follows the current build of one release of a distribution.
type Preset struct {
	ID string `yaml:"id"`
	// Name is the name in Glance.
	Name         string `yaml:"name"`
	URL          string `yaml:"url"`
	ChecksumsURL string `yaml:"checksumsUrl"`
	// SignatureURL, Fingerprint and SigningKey, which is armored, are empty unless the preset is signed.
	SignatureURL string `yaml:"signatureUrl"`
	Fingerprint  string `yaml:"fingerprint"`
	SigningKey   string `yaml:"-"`
	DiskFormat   string `yaml:"diskFormat"`
	LoginUser    string `yaml:"loginUser"`
	MinDisk      int    `yaml:"minDisk"`
	MinRAM       int    `yaml:"minRam"`
	// EndOfLife is the last day of the publisher's free security updates.
	EndOfLife time.Time `yaml:"endOfLife"`
	// Properties are those of SCS-0102, but for the login user and what a build decides. uuid_validity is the retention.
	Properties map[string]string `yaml:"properties"`
	Tags       []string          `yaml:"-"`
}

// All returns the presets. The caller may change them.
func All() []Preset {
	var file struct {
		Properties map[string]string
		Presets    []Preset
	}
	decoder := yaml.NewDecoder(bytes.NewReader(definitions))
	decoder.KnownFields(true)
	if err := decoder.Decode(&file); err != nil {
		panic("presets.yaml: " + err.Error())
	}
	for i := range file.Presets {
		p := &file.Presets[i]
		properties := maps.Clone(file.Properties)
		maps.Copy(properties, p.Properties)
		p.Properties, p.Tags = properties, []string{"os:" + properties["os_distro"]}
		if p.Fingerprint != "" {
			key, err := keys.ReadFile("keys/" + p.Fingerprint + ".asc")
			if err != nil {
				panic("presets.yaml: " + err.Error())
			}
			p.SigningKey = string(key)
		}
	}
	return file.Presets
}

// Find returns the preset with an ID, in either letter case. Its error lists the nearest ones.
func Find(id string) (Preset, error) {
	var ids, distributions []string
	for _, p := range All() {
		if strings.EqualFold(p.ID, strings.TrimSpace(id)) {
			return p, nil
		}
		ids, distributions = append(ids, p.ID), append(distributions, distribution(p.ID))
	}
	nearest := problem.Nearest(distribution(id), distributions)
	if nearest == "" {
		nearest = distribution(problem.Nearest(id, ids))
	}
	if nearest == "" {
		return Preset{}, fmt.Errorf("there is no preset %q; the presets are %s", id, strings.Join(ids, ", "))
	}
	ids = slices.DeleteFunc(ids, func(id string) bool { return distribution(id) != nearest })
	return Preset{}, fmt.Errorf("there is no preset %q; the nearest are %s", id, strings.Join(ids, ", "))
}

// distribution is the letters that an ID starts with, less the "linux" that people add or leave out.
func distribution(id string) string {
	id = strings.ToLower(strings.TrimSpace(id))
	rest := strings.TrimLeft(id, "abcdefghijklmnopqrstuvwxyz")
	return strings.TrimSuffix(strings.TrimSuffix(id, rest), "linux")
}

// Standard returns the mandatory images of SCS-0104, and the recommended ones if asked. Each note is a sentence about
// an image that is left out because it has no address that can be followed.
func Standard(recommended bool) (selected []Preset, notes []string) {
	all := All()
	for _, name := range scs.StandardImageNames(recommended) {
		if i := slices.IndexFunc(all, func(p Preset) bool { return p.Name == name }); i >= 0 {
			selected = append(selected, all[i])
			continue
		}
		notes = append(notes, fmt.Sprintf("SCS-0104 recommends an image %s, which is left out: each Kubernetes version has its own "+
			"address, so there is none to follow; add the versions that you need to images or osismFiles", name))
	}
	return selected, notes
}

// EndOfLifeWarning is empty while the release is maintained.
func (p Preset) EndOfLifeWarning(now time.Time) string {
	if now.Before(p.EndOfLife.AddDate(0, 0, 1)) {
		return ""
	}
	return fmt.Sprintf("the preset %s reached its end of life on %s, so its builds get no more security updates; "+
		"offer a later release, and withdraw this one", p.ID, p.EndOfLife.Format(time.DateOnly))
}
