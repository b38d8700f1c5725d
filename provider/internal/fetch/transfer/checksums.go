package transfer

import (
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/openstackx/pulumi-openstackx/provider/internal/component/problem"
	"github.com/openstackx/pulumi-openstackx/provider/internal/fetch"
)

// ListedDigest returns the strongest digest that a checksums file gives for an image. The locations are paths or
// URLs, and are not read. It understands GNU and BSD lines, also inside a PGP signature (which is for
// package pgp to check), and a lone digest. A packed image may be listed under its unpacked name.
func ListedDigest(list []byte, listLocation, image string) (Digest, error) {
	text := string(fetch.LF(fetch.Text(list)))
	entries := parseChecksums(text)
	if len(entries) == 0 {
		return Digest{}, noChecksumsError(strings.TrimSpace(text))
	}
	imagePath := slashPath(image)
	wanted := path.Base(imagePath)
	// Beside a "latest" link, x-latest.qcow2.SHA256SUM names the dated file that the link points to.
	isSidecar := strings.HasPrefix(path.Base(slashPath(listLocation)), wanted+".")
	aboutOneFile := !slices.ContainsFunc(entries, func(e checksumEntry) bool { return e.file != entries[0].file })
	matches := entries
	if !aboutOneFile || entries[0].file != "" && !isSidecar {
		matches = entriesFor(entries, imagePath)
	}
	if len(matches) == 0 {
		matches = entriesForUnpacked(entries, imagePath)
	}
	if len(matches) == 0 {
		return Digest{}, notListedError(entries, wanted)
	}

	best := slices.MaxFunc(matches, func(a, b checksumEntry) int { return len(a.digest.Hex) - len(b.digest.Hex) })
	for _, other := range matches {
		if other.digest.Algorithm == best.digest.Algorithm && other.digest != best.digest {
			return Digest{}, fmt.Errorf("lines %d and %d give different digests for %q; set checksum to the right one",
				best.line, other.line, wanted)
		}
	}
	return best.digest, nil
}

// entriesFor matches whole file names. Among equal names, those whose folders also fit the image's path win.
func entriesFor(entries []checksumEntry, imagePath string) []checksumEntry {
	var matches []checksumEntry
	bestFit := 0
	for _, entry := range entries {
		if entry.file == "" || path.Base(entry.file) != path.Base(imagePath) {
			continue
		}
		fit := 0
		if strings.HasSuffix("/"+imagePath, "/"+strings.TrimPrefix(entry.file, "/")) {
			fit = len(entry.file)
		}
		if fit > bestFit {
			matches, bestFit = nil, fit
		}
		if fit == bestFit {
			matches = append(matches, entry)
		}
	}
	return matches
}

// entriesForUnpacked finds x.qcow2 for x.qcow2.xz, and for x.tar.xz if that is the only disk called x.
func entriesForUnpacked(entries []checksumEntry, imagePath string) []checksumEntry {
	unpacked, compression := cutPacking(imagePath)
	matches := entriesFor(entries, unpacked)
	if len(matches) > 0 || compression != Tar && compression != Zip {
		return matches
	}
	var disks []string
	for _, entry := range entries {
		if extension := diskExtension.FindString(entry.file); extension != "" && path.Base(entry.file) == path.Base(unpacked)+extension {
			disks = append(disks, unpacked+extension)
		}
	}
	if disks = slices.Compact(disks); len(disks) == 1 {
		return entriesFor(entries, disks[0])
	}
	return nil
}

func noChecksumsError(text string) error {
	switch {
	case text == "":
		return errors.New("the checksums file is empty; check its location, or try again if it is being published")
	case markup.MatchString(text):
		return fmt.Errorf("this is an HTML or XML page%s, not a checksums file", describePage(text))
	case strings.HasPrefix(text, pgpSignature):
		return errors.New("this is a detached signature; use the checksums file that it signs")
	}
	return errors.New("this is not a checksums file: " +
		`it has no line like "<hex>", "<hex>  <file>" or "SHA256 (<file>) = <hex>"`)
}

func notListedError(entries []checksumEntry, wanted string) error {
	const maxCompared, maxShown = 2000, 5
	var names []string
	for _, entry := range entries[:min(len(entries), maxCompared)] {
		if entry.file != "" {
			names = append(names, shorten(path.Base(entry.file)))
		}
	}
	if nearest := problem.Nearest(shorten(wanted), names); nearest != "" {
		return fmt.Errorf("the checksums file has no digest for %q; the closest name in it is %q", wanted, nearest)
	}
	if len(names) > maxShown {
		names = append(names[:maxShown], "...")
	}
	return fmt.Errorf("the checksums file has no digest for %q; it lists %s", wanted, strings.Join(names, ", "))
}

type checksumEntry struct {
	file   string // "" for a lone digest
	digest Digest
	line   int
}

const pgpSignature = "-----BEGIN PGP SIGNATURE-----"

var (
	// SHA256 (file) = hex, and OpenSSL's SHA2-256(file)= hex
	bsdLine = regexp.MustCompile(`^([\w/-]+) ?\((.*)\) ?= ?([[:xdigit:]]+)$`)
	// hex, hex  file, hex *file, and sha256:hex in their place
	gnuLine = regexp.MustCompile(`^((?:[\w-]+: ?)?[[:xdigit:]]+)(?:\s+\*?(.+))?$`)
	// Gentoo's and Flatcar's DIGESTS name the algorithm of the lines below, which may have SHA-512's length.
	sectionLine = regexp.MustCompile(`^# (\S+) HASH$`)

	gnuEscapes = strings.NewReplacer(`\\`, `\`, `\n`, "\n", `\r`, "\r")
)

// parseChecksums returns the lines that give a digest of a known algorithm, and skips the others.
func parseChecksums(text string) []checksumEntry {
	const longestLine = 8 << 10
	var entries []checksumEntry
	number, unknownSection := 0, false
	for line := range strings.Lines(text) {
		number++
		// Lists that were joined with cat have a byte-order mark in the middle.
		line = strings.TrimSpace(string(fetch.Text([]byte(line))))
		if len(line) > longestLine {
			continue
		}
		if section := sectionLine.FindStringSubmatch(line); section != nil {
			_, known := ParseAlgorithm(section[1])
			unknownSection = !known
		}
		if entry, ok := parseChecksumLine(line); ok && !unknownSection {
			entry.line = number
			entries = append(entries, entry)
		}
	}
	return entries
}

func parseChecksumLine(line string) (entry checksumEntry, ok bool) {
	line, escaped := strings.CutPrefix(line, `\`)
	var digest string
	if parts := bsdLine.FindStringSubmatch(line); parts != nil {
		digest, entry.file = parts[1]+":"+parts[3], parts[2]
	} else if parts := gnuLine.FindStringSubmatch(line); parts != nil {
		digest, entry.file = parts[1], parts[2]
	} else {
		return entry, false
	}
	if escaped {
		entry.file = gnuEscapes.Replace(entry.file)
	}
	if entry.file == "-" || entry.file == "stdin" {
		entry.file = ""
	}
	entry.file = strings.TrimPrefix(strings.ReplaceAll(entry.file, `\`, "/"), "./")
	var err error
	entry.digest, err = ParseDigest(digest)
	return entry, err == nil
}
