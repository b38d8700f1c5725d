package main

import (
	"bufio"
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
)

const loopback = "127.0.0.1"

var errNotFound = errors.New("not found")

type object = map[string]any

// A client talks to the API server. The runner has its own, and its own few types, so that it builds in seconds.
type client struct {
	server *url.URL
	token  string
	http   *http.Client
}

func newClient(server, caFile, tokenFile string) (*client, error) {
	address, addressErr := url.Parse(server)
	ca, caErr := os.ReadFile(caFile)
	token, tokenErr := os.ReadFile(tokenFile)
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(ca)
	transport := &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}, ForceAttemptHTTP2: true}
	return &client{address, string(token), &http.Client{Transport: transport}}, errors.Join(addressErr, caErr, tokenErr)
}

// call sends in and decodes the reply into out; either may be nil.
func (c *client) call(method, path string, in, out any) error {
	reply, err := c.open(method, path, in)
	if err != nil {
		return err
	}
	defer reply.Close()
	if out == nil {
		return nil
	}
	return json.NewDecoder(reply).Decode(out)
}

// awaitChange returns when a collection has changed since a version, or after a while.
func (c *client) awaitChange(path, version string) error {
	events, err := c.open("GET", path+"?watch=1&timeoutSeconds=30&resourceVersion="+version, nil)
	if err != nil {
		return err
	}
	defer events.Close()
	if _, err = bufio.NewReader(events).ReadByte(); err == io.EOF {
		return nil
	}
	return err
}

func (c *client) open(method, path string, in any) (io.ReadCloser, error) {
	var body bytes.Buffer
	if in != nil {
		if err := json.NewEncoder(&body).Encode(in); err != nil {
			return nil, err
		}
	}
	request, err := http.NewRequest(method, c.server.String()+path, &body)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", "Bearer "+c.token)
	request.Header.Set("Content-Type", "application/json")
	if method == "PATCH" {
		request.Header.Set("Content-Type", "application/merge-patch+json")
	}
	response, err := c.http.Do(request)
	if err != nil {
		return nil, err
	}
	if response.StatusCode < 300 {
		return response.Body, nil
	}
	defer response.Body.Close()
	if response.StatusCode == http.StatusNotFound {
		return nil, fmt.Errorf("%s: %w", path, errNotFound)
	}
	text, _ := io.ReadAll(response.Body)
	return nil, fmt.Errorf("%s %s: %s", method, path, text)
}
