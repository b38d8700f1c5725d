package fetch

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

var (
	passwordInURL = regexp.MustCompile(`(://[^:/@\s]*):\S*@`)
	// A shell's trace, JSON and Python each escape these in their own way.
	escaped = regexp.MustCompile(`[^ -~]|['"\\$<>&]`)
)

// AddLogged records a secret that a program may have printed. However short it is, it is concealed, and so are the
// parts of it that remain when it is quoted, or cut off with the log's earlier lines.
func (s *Secrets) AddLogged(secret string) {
	const shortestPart = 4
	parts := slices.DeleteFunc(escaped.Split(secret, -1), func(part string) bool { return len(strings.TrimSpace(part)) < shortestPart })
	for _, text := range append(parts, strings.TrimSpace(secret)) {
		if text != "" {
			s.swaps = append(s.swaps, [2]string{text, "[secret]"})
		}
	}
	slices.SortStableFunc(s.swaps, func(a, b [2]string) int { return cmp.Compare(len(b[0]), len(a[0])) })
}

// ConcealLog is [Secrets.Conceal] for another program's output, in which a URL may have a password.
func (s Secrets) ConcealLog(log string) string {
	return strings.ToValidUTF8(passwordInURL.ReplaceAllString(s.Conceal(log), "$1:[secret]@"), "?")
}
