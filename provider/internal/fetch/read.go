package fetch

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"

	"github.com/openstackx/pulumi-openstackx/provider/internal/fetch/retry"
)

// MaxText is the most bytes that a definition file, checksums file, key file or manifest may have.
const MaxText = 16 << 20

// A StatusError is a response other than 200.
type StatusError = retry.StatusError

// Read returns the [Text] at a path or URL. Its errors name the location, without credentials.
func Read(ctx context.Context, location string) ([]byte, error) {
	data, err := ReadBytes(ctx, location)
	return Text(data), err
}

// ReadBytes is [Read] for callers that need the bytes as they are stored.
func ReadBytes(ctx context.Context, location string) (data []byte, err error) {
	if IsURL(location) {
		data, err = Fetch(ctx, Client(), retry.Default, location)
	} else {
		data, err = readFile(location)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", Redact(location), err)
	}
	return data, nil
}

// Fetch returns the bytes at a URL, up to [MaxText]. Its errors do not name the URL.
func Fetch(ctx context.Context, client *http.Client, policy retry.Policy, url string) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return nil, Cause(err)
	}
	request.Header.Set("User-Agent", UserAgent)
	request.Header.Set("Accept-Encoding", "identity")
	retrying := *client
	retrying.Transport = &retry.Transport{Next: client.Transport, Policy: policy, Limit: MaxText}
	// Keys, checksums and definitions are trusted for where they come from, and nothing else verifies them.
	retrying.CheckRedirect = func(next *http.Request, earlier []*http.Request) error {
		if earlier[0].URL.Scheme == "https" && next.URL.Scheme != "https" {
			return fmt.Errorf("it redirects from HTTPS to %s; use that URL directly if you trust the network",
				Redact(next.URL.String()))
		}
		if !IsPlainHTTP(url) && IsPlainHTTP(next.URL.String()) {
			return fmt.Errorf("it redirects to %s, which is plain HTTP; use that URL directly if you trust the network",
				Redact(next.URL.String()))
		}
		return checkRedirect(next, earlier)
	}
	response, err := retrying.Do(request)
	if err != nil {
		return nil, Cause(err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, StatusError{Code: response.StatusCode}
	}
	return io.ReadAll(response.Body)
}

func readFile(location string) ([]byte, error) {
	file, err := os.Open(Path(location))
	if err != nil {
		return nil, FileCause(err)
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, MaxText+1))
	if len(data) > MaxText {
		return nil, retry.TooLargeError{Limit: MaxText}
	}
	return data, FileCause(err)
}

// FileCause is [Cause] for an error of package os, which its caller prefixes with the path.
func FileCause(err error) error {
	withPath, found := errors.AsType[*fs.PathError](err)
	switch {
	case !found:
		return err
	case errors.Is(err, fs.ErrNotExist) && !filepath.IsAbs(withPath.Path):
		return fmt.Errorf("%w; a relative path starts at the Pulumi project's folder", withPath.Err)
	}
	return withPath.Err
}
