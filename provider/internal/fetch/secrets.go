package fetch

import (
	"cmp"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// This file decides which URLs are secret. A URL can hold a credential in three places:
//
//   - its user and password, which can be split off and sent separately;
//   - its query, where a signed URL has its token;
//   - its path. That cannot be seen, so it is assumed of a URL that the program passed as a secret for no other reason.

// HasCredentials tells whether a location is a URL with a user, a password or a query. Such a URL is always secret.
func HasCredentials(location string) bool {
	_, rest, isURL := strings.Cut(location, "://")
	if parsed, err := url.Parse(location); isURL && err == nil {
		return parsed.User != nil || parsed.RawQuery != ""
	}
	return strings.ContainsAny(rest, "@?")
}

// HasTokenInPath tells whether a location, which the program passed as a secret or not, has a credential in its path.
func HasTokenInPath(location string, secret bool) bool {
	return secret && IsURL(location) && !HasCredentials(location)
}

// HasToken tells whether a URL is still secret without its user and password.
func HasToken(location string, secret bool) bool {
	return HasTokenInPath(location, secret) || strings.Contains(location, "?")
}

// Secrets are the texts that a program passed as secrets, to keep them out of messages. Of a URL, that is the path:
// [Redact] keeps passwords and queries out of every message, but only a URL's secrecy says that its path has a token.
type Secrets struct {
	// swaps pairs a text with its replacement, the longest text first: one may begin with another.
	swaps [][2]string
	words []*regexp.Regexp
}

// shortestToken leaves texts that are too short to be a credential, such as v1, visible where they occur by chance.
const shortestToken = 8

// Add records a secret.
func (s *Secrets) Add(secret string) {
	secret = strings.TrimSpace(secret)
	parsed, err := url.Parse(Redact(secret))
	switch {
	case err == nil && IsURL(parsed.String()):
		s.addPath(parsed)
	case len(secret) >= shortestToken:
		s.swaps = append(s.swaps, [2]string{secret, "[secret]"}, [2]string{strconv.Quote(secret), `"[secret]"`})
	}
	slices.SortStableFunc(s.swaps, func(a, b [2]string) int { return cmp.Compare(len(b[0]), len(a[0])) })
}

// AddWord records a secret of any length, such as a label or a project's name, which is concealed only as a whole word.
func (s *Secrets) AddWord(word string) {
	if word != "" {
		s.words = append(s.words, regexp.MustCompile(`(^|[^\pL\pN])`+regexp.QuoteMeta(strings.ToValidUTF8(word, "\uFFFD"))+`($|[^\pL\pN])`))
	}
}

func (s *Secrets) addPath(parsed *url.URL) {
	if strings.Trim(parsed.Path, "/") == "" {
		return
	}
	s.swaps = append(s.swaps, [2]string{strings.TrimRight(parsed.String(), "/"), parsed.Scheme + "://" + parsed.Host + "/[secret]"})
	// A segment also turns up in a mirror's address, in a redirect, and quoted as a file's name.
	for segment := range strings.SplitSeq(parsed.Path+"/"+parsed.EscapedPath(), "/") {
		if len(segment) >= shortestToken {
			s.swaps = append(s.swaps, [2]string{"/" + segment, "/[secret]"}, [2]string{`"` + segment + `"`, `"[secret]"`})
		}
	}
}

// Conceal takes the secrets out of a message.
func (s Secrets) Conceal(message string) string {
	for _, swap := range s.swaps {
		message = strings.ReplaceAll(message, swap[0], swap[1])
	}
	for _, word := range s.words {
		// Twice, because two neighbours share the character between them.
		for range 2 {
			message = word.ReplaceAllString(message, "${1}\x00${2}")
		}
	}
	if len(s.words) > 0 {
		message = strings.ReplaceAll(message, "\x00", "[secret]")
	}
	return message
}
