package glance

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

// The import methods.
const (
	Direct      = "glance-direct"
	WebDownload = "web-download"
)

// Rules are what an operator has decided about images. Those that Glance does not tell are empty, and allow everything.
type Rules struct {
	Properties map[string]fieldRule
	Stores     []struct{ ID, Type, Description string }
	Methods    struct{ Value []string } `json:"import-methods"`
}

// A fieldRule is the part of JSON Schema that Glance's schema and its schema-image.json use for texts.
type fieldRule struct {
	Enum      []any
	Pattern   string
	MaxLength int
}

// Rules asks for them. It ignores errors, since they only make a refusal come sooner.
func (c *Client) Rules(ctx context.Context) Rules {
	var rules Rules
	for _, path := range []string{"schemas/image", "info/stores", "info/stores/detail", "info/import"} {
		_ = c.call(ctx, http.MethodGet, c.Service.ServiceURL(path), nil, &rules)
	}
	return rules
}

var cephWord = regexp.MustCompile(`(?i)ceph|(^|[^a-z])rbd`)

// UsesCeph tells whether one of the stores is on Ceph; with none given, any store counts. Only an administrator is told
// a store's type, so for others its ID and description decide.
func (r Rules) UsesCeph(stores []string) bool {
	for _, store := range r.Stores {
		isCeph := store.Type == "rbd" || store.Type == "" && cephWord.MatchString(store.ID+" "+store.Description)
		if isCeph && (len(stores) == 0 || slices.Contains(stores, store.ID)) {
			return true
		}
	}
	return false
}

// CheckFields reports the fields and properties that Glance would refuse. It quotes no value, which may be a secret.
func (r Rules) CheckFields(fields map[string]string) error {
	var failures []error
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		if wanted := r.Properties[key].unmetBy(fields[key]); wanted != "" {
			failures = append(failures, fmt.Errorf("on this cloud, Glance requires %s to %s; change it", key, wanted))
		}
	}
	return errors.Join(failures...)
}

func (r fieldRule) unmetBy(value string) string {
	var choices []string
	for _, choice := range r.Enum {
		if text, isText := choice.(string); isText {
			choices = append(choices, text)
		}
	}
	matches, err := regexp.MatchString(r.Pattern, value) // Python's syntax has more than Go's
	switch {
	case len(choices) > 0 && !slices.Contains(choices, value):
		return "be one of " + strings.Join(choices, ", ")
	case err == nil && !matches:
		return "match " + r.Pattern
	case r.MaxLength > 0 && utf8.RuneCountInString(value) > r.MaxLength:
		return fmt.Sprintf("have at most %d characters", r.MaxLength)
	}
	return ""
}

// CheckTransfer reports an import method, if one is given, and stores that this Glance lacks.
func (r Rules) CheckTransfer(method string, stores []string) error {
	if method != "" && len(r.Methods.Value) > 0 && !slices.Contains(r.Methods.Value, method) {
		return fmt.Errorf("transfer: this cloud does not offer the import method %s; use stream", method)
	}
	var offered []string
	for _, store := range r.Stores {
		offered = append(offered, store.ID)
	}
	for i, store := range stores {
		if len(offered) > 0 && !slices.Contains(offered, store) {
			return fmt.Errorf("stores[%d]: this cloud has no such store; choose from %s", i, strings.Join(offered, ", "))
		}
	}
	return nil
}
