// Command bench times openstackx beside its alternatives on the lab, as whole commands, and prints a Markdown table.
// It checks the result of every run, and leaves the lab as it found it. It needs Linux, curl, xz, zstd and
// the lab's guests.
package main

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/openstackx/pulumi-openstackx/tests/support/lab"
)

var (
	runs    = flag.Int("runs", 0, "runs of each command (default: 1 or 3, by the row); the table has their median time and highest memory")
	scale   = flag.Float64("scale", 1, "factor on sizes and counts; below 1 it is a smoke run")
	only    = flag.String("rows", "", "rows to run, separated by commas (default: all)")
	skip    = flag.String("skip", "", "leave out the alternatives whose name matches this regular expression")
	profile = flag.String("profile", "", "folder for each row's profile of the plugin by function; it adds a little to the times")
)

// A row is one kind of work. It runs its contenders and adds its findings to the table.
type row struct {
	name string
	run  func(testing.TB, *table)
}

var rows = []row{
	{"parallel", manyImages},
	{"ranges", oneSlowImage},
	{"large", oneLargeImage},
	{"xz", compressedImage("xz", 1.15)},
	{"zstd", compressedImage("zstd", 1.5)},
	{"convert", conversion},
	{"regions", twoRegions},
	{"refresh", unchangedImages},
	{"flavors", standardFlavors},
	{"overhead-flavors", flavorOverhead},
	{"overhead-bastion", bastionOverhead},
	{"scale-flavors", manyFlavors},
	{"scale-images", manySmallImages},
	{"memory", providerMemory},
	{"access", newcomer},
	{"preview-flavors", previewOfFlavors},
	{"preview-images", previewOfImages},
}

func main() {
	flag.Parse()
	chosen, err := choose(*only)
	if _, badPattern := regexp.Compile(*skip); err == nil {
		err = badPattern
	}
	if err != nil || *runs < 0 || *scale <= 0 || flag.NArg() > 0 {
		if err != nil {
			fmt.Fprintln(os.Stderr, err)
		}
		flag.Usage()
		os.Exit(2)
	}

	results, failed := &table{}, false
	began := time.Now()
	for _, row := range chosen {
		if interrupted.Err() != nil {
			break
		}
		fmt.Fprintf(os.Stderr, "== %s, after %s\n", row.name, time.Since(began).Round(time.Second))
		succeeded := within(func(t testing.TB) {
			lab.Env(t)
			if *profile != "" {
				profileInto(t, filepath.Join(*profile, row.name))
			}
			row.run(t, results)
		})
		if !succeeded {
			failed = true
			results.measures.add(row.name, "**Failed**; see the log", "")
		}
	}
	fmt.Printf("\n%sAt scale %g, on %d cores of %s, in %.0f minutes.\n", results, *scale, runtime.NumCPU(), processor(), time.Since(began).Minutes())
	if failed {
		os.Exit(1)
	}
}

func choose(list string) (chosen []row, err error) {
	if list == "" {
		return rows, nil
	}
	var names []string
	for _, row := range rows {
		names = append(names, row.name)
	}
	for name := range strings.SplitSeq(list, ",") {
		i := slices.Index(names, strings.TrimSpace(name))
		if i < 0 {
			return nil, fmt.Errorf("no row %q; the rows are %s", name, strings.Join(names, ", "))
		}
		chosen = append(chosen, rows[i])
	}
	return chosen, nil
}

func processor() string {
	info, _ := os.ReadFile("/proc/cpuinfo")
	if model := regexp.MustCompile(`(?m)^model name\s*: (.*)$`).FindSubmatch(info); model != nil {
		return string(model[1])
	}
	return runtime.GOARCH
}

const mib = 1 << 20

// scaledSize is in whole MiB.
func scaledSize(bytes int64) int64 { return max(1, int64(float64(bytes)**scale)/mib) * mib }

func scaledCount(count int) int { return max(1, int(float64(count)**scale)) }
