package heatconf

import (
	"errors"
	"net/url"
	"slices"
	"strings"
	"unicode"
)

const encodingHint = "; percent-encode the password's punctuation, such as %40 for @"

// DatabaseURL returns a MariaDB or MySQL URL with the driver that Heat's images have.
func DatabaseURL(given string) (string, error) {
	given = strings.TrimSpace(given)
	parsed, err := url.Parse(given)
	if err != nil || parsed.Hostname() == "" || len(parsed.Path) < 2 || strings.Contains(parsed.Path, "@") || strings.Count(given, "@") > 1 ||
		!slices.Contains([]string{"mysql", "mariadb", "mysql+pymysql", "mariadb+pymysql"}, parsed.Scheme) {
		return "", errors.New("must have the form mysql+pymysql://user:password@host:3306/database" + encodingHint)
	}
	return "mysql+pymysql" + given[len(parsed.Scheme):], nil
}

// TransportURL checks a broker's URL, which may list several servers and so is no URL to Go.
func TransportURL(given string) (string, error) {
	given = strings.TrimSpace(given)
	rest, isRabbit := strings.CutPrefix(given, "rabbit://")
	servers, _, _ := strings.Cut(rest, "/")
	fits := isRabbit && !strings.ContainsFunc(given, unicode.IsControl) && !strings.Contains(rest[len(servers):], "@")
	for server := range strings.SplitSeq(servers, ",") {
		parsed, err := url.Parse("rabbit://" + server)
		fits = fits && err == nil && parsed.Hostname() != "" && parsed.Fragment == ""
		// oslo.messaging decodes the credentials and passes them on in a URL with the slash left bare.
		if fits && strings.Contains(strings.ToUpper(parsed.User.String()), "%2F") {
			return "", errors.New("has a slash in the user or password, which Heat's messaging library cannot handle; choose another password")
		}
	}
	if !fits {
		return "", errors.New("must have the form rabbit://user:password@host:5672/vhost, with commas between servers" + encodingHint)
	}
	return given, nil
}

// BaseURL checks where an API is reached, and returns that without a final slash.
func BaseURL(given string) (*url.URL, error) {
	parsed, err := url.Parse(strings.TrimRight(strings.TrimSpace(given), "/"))
	switch {
	case strings.Contains(given, "/v1/") || err == nil && parsed.Host != "" && parsed.Path != "":
		// Signed calls cover the path, so no proxy may strip a prefix.
		return nil, errors.New("must end after the host and port; /v1 and the project are added")
	case err != nil || parsed.Hostname() == "" || parsed.User != nil || strings.ContainsAny(given, "?#") ||
		parsed.Scheme != "http" && parsed.Scheme != "https":
		return nil, errors.New("must be a URL such as https://heat.example.org, with no password or query")
	}
	parsed.Host = strings.ToLower(parsed.Host)
	return parsed, nil
}
