package fetch

import (
	"net/netip"
	"net/url"
	"os"
	"path/filepath"
	"strings"
)

// IsURL tells an HTTP or HTTPS URL from a path.
func IsURL(location string) bool {
	scheme, _, found := strings.Cut(strings.ToLower(location), "://")
	return found && (scheme == "http" || scheme == "https")
}

// IsPlainHTTP tells whether anyone on the network could change what a location gives: it is an http URL, and its host
// is not this machine. A name other than localhost never counts as this machine, since its look-up could be changed too.
func IsPlainHTTP(location string) bool {
	if !strings.HasPrefix(strings.ToLower(strings.TrimSpace(location)), "http://") {
		return false
	}
	parsed, err := url.Parse(strings.TrimSpace(location))
	if err != nil {
		return true
	}
	address, _ := netip.ParseAddr(parsed.Hostname())
	return !address.IsLoopback() && !strings.EqualFold(parsed.Hostname(), "localhost")
}

// Redact returns a location without what may be a credential: a URL's user, password, query and fragment.
func Redact(location string) string {
	scheme, rest, isURL := strings.Cut(location, "://")
	if !isURL {
		return location
	}
	if parsed, err := url.Parse(location); err == nil {
		return (&url.URL{Scheme: parsed.Scheme, Host: parsed.Host, Path: parsed.Path, RawPath: parsed.RawPath}).String()
	}
	// An unescaped password is the usual reason why a URL does not parse.
	rest, _, _ = strings.Cut(rest[strings.LastIndex(rest, "@")+1:], "?")
	return scheme + "://" + rest
}

// LocalPath returns the path in file:///a, file://localhost/a, file:/a or the relative file:a, and any other
// location as it is. It does not expand ~, so the result is the same for every user and may be stored.
func LocalPath(location string) string {
	scheme, path, found := strings.Cut(location, ":")
	if !found || !strings.EqualFold(scheme, "file") {
		return location
	}
	if afterHost, found := strings.CutPrefix(path, "//localhost/"); found {
		path = "/" + afterHost
	}
	path = strings.TrimPrefix(path, "//")
	if unescaped, err := url.PathUnescape(path); err == nil {
		path = unescaped
	}
	if withDrive := strings.TrimPrefix(path, "/"); filepath.VolumeName(withDrive) != "" {
		return withDrive
	}
	return path
}

// Path returns the path to open for a local location: its [LocalPath], with a leading ~ expanded.
// A relative path stays relative, because Pulumi starts plugins in the project's folder.
func Path(location string) string {
	path := LocalPath(location)
	rest, hasTilde := strings.CutPrefix(path, "~")
	if !hasTilde || rest != "" && !os.IsPathSeparator(rest[0]) {
		return path
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return path
	}
	return filepath.Join(home, rest)
}
