package openstack

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/user"
	"path/filepath"
	"slices"

	"github.com/gophercloud/gophercloud/v2/openstack/identity/v3/tokens"
	"github.com/gophercloud/utils/v2/openstack/clientconfig"

	"github.com/openstackx/pulumi-openstackx/provider/internal/component/problem"
	"github.com/openstackx/pulumi-openstackx/provider/internal/openstack/cloudsfile"
)

// cloudFiles gives clientconfig the files that it would read itself, so that we get what the stock provider gets.
type cloudFiles struct {
	clientconfig.YAMLOpts
	clouds, secure map[string]clientconfig.Cloud
}

// LoadCloudsYAML implements [clientconfig.YAMLOptsBuilder].
func (f cloudFiles) LoadCloudsYAML() (map[string]clientconfig.Cloud, error) { return f.clouds, nil }

// LoadSecureCloudsYAML implements [clientconfig.YAMLOptsBuilder].
func (f cloudFiles) LoadSecureCloudsYAML() (map[string]clientconfig.Cloud, error) {
	return f.secure, nil
}

// readCloudFiles fills the gaps in the settings from the cloud's entry, and makes options lead to it.
func (l *Login) readCloudFiles(options *clientconfig.ClientOpts) error {
	path, text, err := clientconfig.FindAndReadCloudsYAML()
	ignored := ""
	if named := os.Getenv("OS_CLIENT_CONFIG_FILE"); named != "" && named != path {
		ignored = fmt.Sprintf(" (OS_CLIENT_CONFIG_FILE names %s, which does not exist)", named)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("there is no clouds.yaml in the project's folder, %s or /etc/openstack%s; "+
			"put one there, or set OS_CLIENT_CONFIG_FILE", userFolder(), ignored)
	} else if err != nil {
		return err
	}
	var files cloudFiles
	var problems problem.List
	files.clouds = parseClouds(path, text, l.Cloud, &problems)

	securePath, text, err := clientconfig.FindAndReadSecureCloudsYAML()
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	files.secure = parseClouds(securePath, text, l.Cloud, &problems)
	if problems.Len() > 0 {
		return problems.Err()
	}
	if _, defined := files.clouds[l.Cloud]; !defined {
		return fmt.Errorf("%s%s does not define it; %s", path, ignored, problem.Hint(l.Cloud, slices.Collect(maps.Keys(files.clouds))))
	}

	options.YAMLOpts = files
	entry, err := clientconfig.GetCloudFromYAML(options)
	if err != nil {
		return err
	}
	l.origin = fmt.Sprintf("the cloud %q of %s and its secure.yaml", l.Cloud, path)
	l.entry = *cmp.Or(entry.AuthInfo, &clientconfig.AuthInfo{})
	l.authType = cmp.Or(entry.AuthType, l.authType)
	l.regions, l.selectedRegion = entry.Regions, options.RegionName
	l.clientInterface = cmp.Or(entry.EndpointType, l.clientInterface)
	l.Region = cmp.Or(l.Region, entry.RegionName)
	l.CACertFile = cmp.Or(l.CACertFile, entry.CACertFile)
	l.Cert, l.Key = cmp.Or(l.Cert, entry.ClientCertFile), cmp.Or(l.Key, entry.ClientKeyFile)
	if l.Insecure == nil && entry.Verify != nil {
		l.Insecure = new(!*entry.Verify)
	}
	return nil
}

// userFolder is where clientconfig looks: in the account's home, whatever $HOME says.
func userFolder() string {
	home := "~"
	if account, err := user.Current(); err == nil && account.HomeDir != "" {
		home = account.HomeDir
	}
	return filepath.Join(home, ".config", "openstack")
}

// parseClouds reads the first document of a file, as the stock provider does, and checks the wanted entry.
func parseClouds(path string, text []byte, wanted string, problems *problem.List) map[string]clientconfig.Cloud {
	earlier := problems.Len()
	file := cloudsfile.Parse(path, text, problems)
	if file == nil || len(file.Documents) == 0 {
		return nil
	}
	var first clientconfig.Clouds
	file.Documents[0].Decode(&first)
	if problems.Len() > earlier {
		return nil
	}
	entries := file.Entries(wanted)
	keys := entries[0].Mapping()
	keys.CheckKeys()
	keys["auth"].Mapping().CheckKeys()
	for _, later := range entries[1:] {
		if later.Present() {
			later.Errorf("the entry is in a further YAML document, which the openstack provider does not read; " +
				"remove the `---` and `clouds:` above it, and keep one entry of that name")
		}
	}
	return first.Clouds
}

// checkRegionValues fails if `regions:` has other credentials for a region, and they were not applied. The openstack
// command always applies them, and the stock provider only for the region of its own setting.
func (l *Login) checkRegionValues(region string) error {
	for _, listed := range l.regions {
		if listed.Name == region && region != l.selectedRegion && listed.Values.AuthInfo != nil {
			return fmt.Errorf("%s has its own `auth` for the region %q under `regions`, which applies only if the provider "+
				"itself is set to that region; set openstack:region or OS_REGION_NAME to it", l.origin, region)
		}
	}
	return nil
}

// checkImpliedRegion fails if, with no region set, the catalog leads elsewhere than the openstack command would go:
// to the first of `regions:`, which the stock provider ignores.
func (l *Login) checkImpliedRegion(found tokens.Endpoint) error {
	if len(l.regions) == 0 || isIn(found, l.regions[0].Name) {
		return nil
	}
	return fmt.Errorf("%s lists the region %q first under `regions`, but the openstack provider ignores that list and "+
		"would use %q; set region_name there, or openstack:region", l.origin, l.regions[0].Name, found.Region)
}
