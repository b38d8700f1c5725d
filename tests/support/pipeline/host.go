package pipeline

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/openstackx/pulumi-openstackx/tests/support/lab"
)

// A Host is the part of GitHub's or GitLab's API that has the comments of one pull request.
type Host struct {
	// Env is what the host gives a job of that pull request.
	Env []string

	mutex    sync.Mutex
	comments []lab.Object
}

// Token is the job's.
const Token = "the-jobs-own-token"

// GitHub plays it for a workflow's token, which has no user.
func GitHub(t *testing.T) *Host {
	const issues = "/repos/acme/infrastructure/issues"
	h, url := start(t, issues+"/7/comments", "PATCH "+issues+"/comments", 65536, lab.Object{"user": lab.Object{"id": 41, "type": "Bot"}},
		func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusForbidden) })
	event := filepath.Join(t.TempDir(), "event.json")
	require.NoError(t, os.WriteFile(event, []byte(`{"pull_request": {"number": 7, "head": {"sha": "0123456789abcdef"}}}`), 0o644))
	h.Env = []string{"GITHUB_API_URL=" + url, "GITHUB_REPOSITORY=acme/infrastructure", "GITHUB_EVENT_PATH=" + event, "GITHUB_TOKEN=" + Token}
	return h
}

// GitLab plays it for a project access token.
func GitLab(t *testing.T) *Host {
	const notes = "/projects/12/merge_requests/7/notes"
	h, url := start(t, notes, "PUT "+notes, 1_000_000, lab.Object{"author": lab.Object{"id": 41}},
		func(w http.ResponseWriter, _ *http.Request) {
			assert.NoError(t, json.NewEncoder(w).Encode(lab.Object{"id": 41}))
		})
	h.Env = []string{
		"CI_API_V4_URL=" + url, "CI_MERGE_REQUEST_PROJECT_ID=12", "CI_MERGE_REQUEST_IID=7", "CI_COMMIT_SHA=0123456789abcdef", "GITLAB_TOKEN=" + Token,
	}
	return h
}

func start(t *testing.T, comments, edit string, limit int, author lab.Object, user http.HandlerFunc) (*Host, string) {
	h, routes := &Host{}, http.NewServeMux()
	write := func(w http.ResponseWriter, r *http.Request, comment lab.Object) {
		assert.NoError(t, json.NewDecoder(r.Body).Decode(&comment))
		assert.LessOrEqual(t, utf8.RuneCountInString(comment.String("body")), limit)
		assert.NoError(t, json.NewEncoder(w).Encode(comment))
	}
	routes.Handle("GET /user", user)
	routes.HandleFunc("GET "+comments, func(w http.ResponseWriter, r *http.Request) {
		size, _ := strconv.Atoi(r.FormValue("per_page"))
		page, _ := strconv.Atoi(r.FormValue("page"))
		all := h.comments
		assert.NoError(t, json.NewEncoder(w).Encode(append([]lab.Object{}, all[min(len(all), (page-1)*size):min(len(all), page*size)]...)))
	})
	routes.HandleFunc("POST "+comments, func(w http.ResponseWriter, r *http.Request) {
		h.comments = append(h.comments, lab.Object{"id": len(h.comments), "user": author["user"], "author": author["author"], "own": true})
		write(w, r, h.comments[len(h.comments)-1])
	})
	routes.HandleFunc(edit+"/{id}", func(w http.ResponseWriter, r *http.Request) {
		id, _ := strconv.Atoi(r.PathValue("id"))
		assert.Equal(t, true, h.comments[id]["own"], "the job has edited somebody else's comment")
		write(w, r, h.comments[id])
	})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		h.mutex.Lock()
		defer h.mutex.Unlock()
		if r.Header.Get("Authorization") != "Bearer "+Token {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		routes.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	return h, server.URL
}

// Say adds a person's comment.
func (h *Host) Say(text string) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	person := lab.Object{"id": 1, "type": "User"}
	h.comments = append(h.comments, lab.Object{"id": len(h.comments), "body": text, "user": person, "author": person})
}

// Summary returns the job's only comment: what shows at once, and what is folded.
func (h *Host) Summary(t *testing.T) (shown, folded string) {
	t.Helper()
	h.mutex.Lock()
	defer h.mutex.Unlock()
	own := slices.DeleteFunc(slices.Clone(h.comments), func(comment lab.Object) bool { return comment["own"] == nil })
	require.Len(t, own, 1)
	shown, folded, _ = strings.Cut(own[0].String("body"), "\n<details>")
	assert.Less(t, strings.Count(shown, "\n")+2, 80)
	return shown, folded
}
