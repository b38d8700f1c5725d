package main

import (
	"bytes"
	"crypto/ed25519"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/crypto/ssh"

	"github.com/openstackx/pulumi-openstackx/tests/support/faultproxy"
	"github.com/openstackx/pulumi-openstackx/tests/support/imagesource"
	"github.com/openstackx/pulumi-openstackx/tests/support/lab"
)

const (
	flavorManager = "Flavor manager"
	usAtATenth    = us + ", a tenth"
)

var scsCatalog = lab.Object{"standard": "recommended"}

func flavorsNamed(t testing.TB, admin *lab.Cloud, prefix string) (found []lab.Object) {
	for _, flavor := range lab.List(t, admin.Compute, "flavors/detail?is_public=None", "flavors") {
		if strings.HasPrefix(flavor.String("name"), prefix) {
			found = append(found, flavor)
		}
	}
	return found
}

// withoutFlavors requires that no flavor has the prefix, now and when the scope ends.
func withoutFlavors(t testing.TB, prefix string) (admin *lab.Cloud) {
	admin = lab.Admin(t)
	require.Empty(t, flavorsNamed(t, admin, prefix), "the lab has such flavors already; start it afresh")
	t.Cleanup(func() {
		for _, left := range flavorsNamed(t, admin, prefix) {
			lab.Do(t, admin.Compute, "DELETE", "flavors/"+left.String("id"), nil)
		}
	})
	return admin
}

// making requires that a contender leaves count flavors with the prefix, where there were none.
func making(name, prefix string, count int, run func(testing.TB, *lab.Cloud) sample) contender {
	return contender{name: name, run: func(t testing.TB) sample {
		admin := withoutFlavors(t, prefix)
		result := run(t, admin)
		require.Len(t, flavorsNamed(t, admin, prefix), count)
		return result
	}}
}

// scsFlavors deploys the standard once and reads it back, so that the alternatives get the very same flavors.
func scsFlavors(t testing.TB) (flavors []lab.Object) {
	lab.Exclusive(t, "scs-flavors")
	require.True(t, within(func(t testing.TB) {
		admin := withoutFlavors(t, "SCS-")
		pulumi(t, inYAML("FlavorCatalog", scsCatalog)(t, admin), "up")
		for _, f := range flavorsNamed(t, admin, "SCS-") {
			specs := lab.Object{}
			for key, value := range f.Object("extra_specs") {
				if !strings.HasPrefix(key, "openstackx") {
					specs[key] = value
				}
			}
			flavors = append(flavors, lab.Object{"name": f["name"], "vcpus": f["vcpus"], "ram": f["ram"], "disk": f["disk"], "extraSpecs": specs})
		}
	}))
	return flavors
}

func flavorFile(t testing.TB, flavors []lab.Object) string {
	var entries []lab.Object
	for _, flavor := range flavors {
		entry := lab.Object{"name": flavor["name"], "cpus": flavor["vcpus"], "ram": flavor["ram"], "disk": flavor["disk"]}
		for key, value := range flavor["extraSpecs"].(lab.Object) {
			entry[key] = value
		}
		entries = append(entries, entry)
	}
	reference := []lab.Object{{"field": "name"}, {"field": "cpus"}, {"field": "ram"}, {"field": "disk"}, {"field": "public", "default": true}}
	return write(t, filepath.Join(t.TempDir(), "flavors.yaml"), toJSON(t, lab.Object{"reference": reference, "mandatory": entries}))
}

func standardFlavors(t testing.TB, results *table) {
	flavors := scsFlavors(t)
	distant := func(name string, run func(testing.TB, *lab.Cloud) sample) contender {
		return making(name, "SCS-", len(flavors), func(t testing.TB, admin *lab.Cloud) sample {
			proxy := faultproxy.New(t, admin)
			proxy.SetLatency(apiLatency)
			defer proxy.SetLatency(0)
			return run(t, proxy.Cloud)
		})
	}
	got := compare(t, 3,
		distant(us, func(t testing.TB, admin *lab.Cloud) sample {
			return pulumi(t, inYAML("FlavorCatalog", scsCatalog)(t, admin), "up")
		}),
		distant(flavorManager, func(t testing.TB, admin *lab.Cloud) sample {
			lab.Need(t, "openstack-flavor-manager")
			command := lab.Command(t, "openstack-flavor-manager", "--cloud", admin.Name, "--name", "local", "--url", "file://"+flavorFile(t, flavors))
			command.Env = append(command.Env, admin.Env()...)
			return measure(t, command)
		}),
	)
	results.faster(fmt.Sprintf("%d SCS flavors, 50 ms latency", len(flavors)), got, flavorManager, 1.5)
}

func previewAndUp(p program) func(testing.TB, *lab.Cloud) sample {
	return func(t testing.TB, cloud *lab.Cloud) sample {
		stack := p(t, cloud)
		preview := pulumi(t, stack, "preview")
		result := pulumi(t, stack, "up")
		result.previewSeconds = preview.seconds
		return result
	}
}

func reportOverhead(results *table, work string, got map[string]samples) {
	for _, step := range []struct {
		name string
		of   func(sample) float64
	}{
		{"preview", func(s sample) float64 { return s.previewSeconds }},
		{"up", func(s sample) float64 { return s.seconds }},
	} {
		ours, theirs := got[us].median(step.of), got[handWritten].median(step.of)
		results.comparisons.add(fmt.Sprintf("%s, `%s`", work, step.name), fmt.Sprintf("%.1f s", ours), fmt.Sprintf("%s: %.1f s", handWritten, theirs),
			fmt.Sprintf("%+.1f s", ours-theirs), judged("+1 s", ours-theirs <= 1), runsOf(got[us], got[handWritten]))
	}
}

func flavorOverhead(t testing.TB, results *table) {
	flavors := scsFlavors(t)
	reportOverhead(results, fmt.Sprintf("%d SCS flavors", len(flavors)), compare(t, 3,
		making(us, "SCS-", len(flavors), previewAndUp(inPython("FlavorCatalog", scsCatalog))),
		making(handWritten, "SCS-", len(flavors), previewAndUp(python("flavors.py", flavors))),
	))
}

func bastionOverhead(t testing.TB, results *table) {
	admin, project, name := lab.Admin(t), lab.NewProject(t), lab.Unique("bench")
	flavor := lab.Do(t, admin.Compute, "POST", "flavors", lab.Object{"flavor": lab.Object{"name": name, "vcpus": 1, "ram": 512, "disk": 1}})
	t.Cleanup(func() { lab.Do(t, admin.Compute, "DELETE", "flavors/"+flavor.Object("flavor").String("id"), nil) })
	image := "images/" + lab.Do(t, project.Image, "POST", "images", lab.Object{"name": name, "disk_format": "raw", "container_format": "bare"}).String("id")
	t.Cleanup(func() { lab.Do(t, project.Image, "DELETE", image, nil) })
	lab.Do(t, project.Image, "PUT", image+"/file", bytes.NewReader(imagesource.Raw(name, 4096)))
	key, err := ssh.NewPublicKey(ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize)).Public())
	require.NoError(t, err)

	inputs := lab.Object{
		"flavor": name, "image": name, "externalNetwork": "PUBLICNET", "allowedCidrs": []string{"198.51.100.0/24"},
		"sshPublicKeys": []string{strings.TrimSpace(string(ssh.MarshalAuthorizedKey(key)))},
	}
	building := func(name string, p program) contender {
		return contender{name: name, run: func(t testing.TB) sample {
			result := previewAndUp(p)(t, project)
			servers := lab.List(t, project.Compute, "servers/detail", "servers")
			require.Len(t, servers, 1)
			require.Equal(t, "ACTIVE", servers[0].String("status"))
			require.NotEmpty(t, lab.List(t, project.Network, "floatingips", "floatingips")[0].String("port_id"))
			return result
		}}
	}
	reportOverhead(results, "A bastion", compare(t, 3, building(us, inPython("BastionStack", inputs)), building(handWritten, python("bastion.py", inputs))))
}

func upCountingCalls(t testing.TB, cloud *lab.Cloud, p program) sample {
	proxy := faultproxy.New(t, cloud)
	stack := p(t, proxy.Cloud)
	result := pulumi(t, stack, "up")
	result.calls = len(proxy.Requests(faultproxy.Match{}))
	forget(stack)
	return result
}

func numberedFlavors(prefix string, count int) (all []lab.Object) {
	for i := range count {
		all = append(all, lab.Object{
			"name": fmt.Sprintf("%s-%04d", prefix, i), "vcpus": 1 + i%8, "ram": 1024 + i, "disk": 10, "extraSpecs": lab.Object{"hw_rng:allowed": "True"},
		})
	}
	return all
}

func manyFlavors(t testing.TB, results *table) {
	prefix := lab.Unique("bench")
	all := numberedFlavors(prefix, max(10, scaledCount(1000)))
	tenth := all[:len(all)/10]
	counted := func(name string, count int, p program) contender {
		return making(name, prefix, count, func(t testing.TB, admin *lab.Cloud) sample { return upCountingCalls(t, admin, p) })
	}
	reportScaling(results, "flavors", len(all), compare(t, 1,
		counted(us, len(all), inPython("FlavorCatalog", lab.Object{"flavors": all})),
		counted(usAtATenth, len(tenth), inPython("FlavorCatalog", lab.Object{"flavors": tenth})),
		counted(handWritten, len(all), python("flavors.py", all)),
	))
}

func reportScaling(results *table, items string, count int, got map[string]samples) {
	work := fmt.Sprintf("%d %s", count, items)
	results.close(work, got, handWritten, 1.2)
	for _, cost := range []struct {
		unit string
		of   func(sample) float64
	}{
		{"API calls", func(s sample) float64 { return float64(s.calls) }},
		{"MB in our processes", func(s sample) float64 { return s.providersMB }},
	} {
		large, small := got[us].median(cost.of)/float64(count), got[usAtATenth].median(cost.of)/float64(count/10)
		results.measures.add(work, fmt.Sprintf("%.2f %s for each, against %.2f among %d", large, cost.unit, small, count/10), judged("No more", large <= small))
	}
}
