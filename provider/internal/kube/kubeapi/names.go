package kubeapi

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"strings"
)

var (
	labelPattern = regexp.MustCompile(`^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$`)
	unusable     = regexp.MustCompile(`[^a-z0-9]+`)
)

// IsLabel tells whether a name is fit for a namespace, and so for any object.
func IsLabel(name string) bool { return labelPattern.MatchString(name) }

// ObjectName makes a name of at most 53 characters from any text. It ends in a digest of the exact text and of its
// owner, so texts that differ only in case or punctuation, or the same text from two owners, do not collide.
func ObjectName(text string, owner ...string) string {
	const longestStem = 40
	stem := unusable.ReplaceAllString(strings.ToLower(text), "-")
	digest := sha256.Sum256(fmt.Appendf(nil, "%q%q", text, owner))
	return strings.TrimPrefix(fmt.Sprintf("%s-%x", strings.Trim(stem[:min(len(stem), longestStem)], "-"), digest[:6]), "-")
}
