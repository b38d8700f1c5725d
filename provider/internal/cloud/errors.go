package cloud

import (
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"html"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"github.com/gophercloud/gophercloud/v2"

	"github.com/openstackx/pulumi-openstackx/provider/internal/source"
)

// IsNotFound tells whether a service answered 404.
func IsNotFound(err error) bool { return gophercloud.ResponseCodeIs(err, http.StatusNotFound) }

// IsForbidden tells whether a service answered 403.
func IsForbidden(err error) bool { return gophercloud.ResponseCodeIs(err, http.StatusForbidden) }

// IsConflict tells whether a service answered 409.
func IsConflict(err error) bool { return gophercloud.ResponseCodeIs(err, http.StatusConflict) }

type explained struct {
	text  string
	cause error
}

func (e explained) Error() string { return e.text }
func (e explained) Unwrap() error { return e.cause }

// Explain words an error of gophercloud as one line with the service's own reason. The status can still be tested.
func Explain(err error) error {
	var already explained
	var refusal gophercloud.ErrUnexpectedResponseCode
	var transport *url.Error
	switch {
	case errors.As(err, &already):
	case errors.As(err, &refusal):
		reason := reasonIn(refusal.Body)
		return explained{fmt.Sprintf("%s %s answered %d: %s%s",
			refusal.Method, source.Redact(refusal.URL), refusal.Actual, reason, advice(refusal.Actual, reason)), err}
	case errors.As(err, &transport):
		text := fmt.Sprintf("cannot reach %s: %s", source.Redact(transport.URL), transport.Err)
		if errors.As(err, &x509.UnknownAuthorityError{}) {
			text += " (for a private authority, set cacertFile or OS_CACERT)"
		}
		return explained{text, err}
	}
	return err
}

func advice(status int, reason string) string {
	switch {
	case strings.Contains(strings.ToLower(reason), "quota"):
		return " (free some of the project's quota, or have it raised)"
	case status == http.StatusRequestEntityTooLarge:
		return " (a size limit or quota of the cloud; its operator can raise it)"
	case status == http.StatusForbidden:
		return " (the cloud's policy does not let this user do that)"
	}
	return ""
}

var markup = regexp.MustCompile(`(?s)<head>.*</head>|</?[a-zA-Z!][^>]*>`)

// reasonIn finds the message in an error's body: {"badRequest": {"message": ...}} and its like, or Glance's HTML.
func reasonIn(body []byte) string {
	type fault struct{ Message string }
	var flat fault
	var wrapped map[string]fault
	text := string(body)
	if json.Unmarshal(body, &flat) == nil && flat.Message != "" {
		text = flat.Message
	} else if json.Unmarshal(body, &wrapped) == nil {
		for _, inner := range wrapped {
			text = inner.Message
		}
	}
	words := strings.Fields(html.UnescapeString(markup.ReplaceAllString(text, " ")))
	if len(words) == 0 {
		return "no reason given"
	}
	return strings.Join(words[:min(len(words), 80)], " ")
}
