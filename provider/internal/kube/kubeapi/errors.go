package kubeapi

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
)

const notFound = "NotFound"

// A StatusError is a refusal. Its Reason is empty unless the API server itself gave it.
type StatusError struct {
	Code            int
	Reason, Message string
}

func statusError(code int, reply []byte) *StatusError {
	var status struct{ Kind, Reason, Message string }
	if json.Unmarshal(reply, &status) != nil || status.Kind != "Status" {
		return &StatusError{Code: code}
	}
	return &StatusError{code, status.Reason, status.Message}
}

func (e *StatusError) Error() string {
	text := fmt.Sprintf("%s (%d)", cmp.Or(e.Message, http.StatusText(e.Code)), e.Code)
	if e.Code == http.StatusUnauthorized {
		return text + "; renew the kubeconfig's credentials, and pass --run-program to refresh or destroy"
	}
	return text
}

// IsNotFound tells whether the API server said that something does not exist.
func IsNotFound(err error) bool {
	var status *StatusError
	return errors.As(err, &status) && status.Reason == notFound
}

// IsForbidden tells whether the user may not do what was asked.
func IsForbidden(err error) bool {
	var status *StatusError
	return errors.As(err, &status) && status.Code == http.StatusForbidden
}

func unlessNotFound(err error) error {
	if IsNotFound(err) {
		return nil
	}
	return err
}
