package faultproxy

import (
	"net/http"
	"regexp"
	"slices"
	"strings"
)

// A Request is one that reached the proxy.
type Request struct {
	// Service is the catalog's type: identity, image, compute, network and so on.
	Service             string
	Method, Path, Query string
	Header              http.Header
	// Body is empty for image data, of which Uploaded counts the bytes that went on to the lab.
	Body     string
	Uploaded int64
	// Status is what the client got; 0 if it got nothing, or nothing yet.
	Status int
	// Struck says that a fault applied.
	Struck bool
}

func (r Request) String() string { return r.Method + " " + r.Service + r.Path }

// A Match picks requests. Its zero value picks all.
type Match struct {
	Service, Method string
	// Path is a regular expression, searched in the path without the query.
	Path string
	// Ours picks the requests of the openstackx provider, and not those of the stock one.
	Ours bool
	// Writes picks all that may change something, which a sign-in does not.
	Writes bool
	// When must not call the proxy.
	When func(Request) bool
}

// SignIn picks the requests for a token.
var SignIn = Match{Service: "identity", Method: http.MethodPost, Path: "/auth/tokens$"}

// ServerCreations picks the requests for a new server.
var ServerCreations = Match{Service: "compute", Method: http.MethodPost, Path: "/servers$"}

func (m Match) fits(r Request) bool {
	return (m.Service == "" || m.Service == r.Service) &&
		(m.Method == "" || m.Method == r.Method) &&
		regexp.MustCompile(m.Path).MatchString(r.Path) &&
		(!m.Ours || strings.Contains(r.Header.Get("User-Agent"), "pulumi-openstackx")) &&
		(!m.Writes || r.Method != http.MethodGet && r.Method != http.MethodHead && !SignIn.fits(r)) &&
		(m.When == nil || m.When(r))
}

// Always is the Times of a fault that does not pass.
const Always = -1

// A Fault strikes requests that it matches. Of several that match, the one injected first takes the request.
type Fault struct {
	Match
	// Skip lets that many matches pass first.
	Skip int
	// Times is how many it then strikes: 1 by default.
	Times int

	// Applied strikes after the lab has answered, so with Reset, Stall or Status the reply is lost.
	// By default the fault strikes first, and those three keep the request from the lab.
	Applied bool
	// AfterUpload strikes when that many bytes of the request's body have gone to the lab, which never gets the rest.
	AfterUpload int64

	// Do runs when the fault strikes, and the request waits for it. Alone, it is a hook that leaves the request intact.
	Do func(Request)
	// Reset drops the connection.
	Reset bool
	// Stall sends nothing until the client gives up.
	Stall bool
	// Status answers in the lab's place, with Body or a short text.
	Status           int
	Body, RetryAfter string
	// FromGateway leaves out the request ID, by which a client knows a service's own answer.
	FromGateway bool

	// Edit changes the lab's JSON reply.
	Edit func(reply []byte) []byte
	// Truncate drops the connection in the middle of the lab's reply.
	Truncate bool
}

func (f *Fault) endsRequest() bool { return f.Reset || f.Stall || f.Status != 0 }

// Inject adds faults.
func (p *Proxy) Inject(faults ...Fault) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, fault := range faults {
		if fault.Times == 0 {
			fault.Times = 1
		}
		p.faults = append(p.faults, &fault)
	}
}

// Pending counts the faults that have strikes left, without those that strike always.
// A test checks for 0 to know that it has tested something.
func (p *Proxy) Pending() (count int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, fault := range p.faults {
		if fault.Times > 0 {
			count++
		}
	}
	return count
}

func (p *Proxy) takeFault(r Request) *Fault {
	for i, fault := range p.faults {
		if !fault.fits(r) {
			continue
		}
		if fault.Skip > 0 {
			fault.Skip--
			continue
		}
		if fault.Times--; fault.Times == 0 {
			p.faults = slices.Delete(p.faults, i, i+1)
		}
		return fault
	}
	return nil
}

// Requests returns the matching requests in order of arrival.
func (p *Proxy) Requests(match Match) (found []Request) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, request := range p.requests {
		if match.fits(*request) {
			found = append(found, *request)
		}
	}
	return found
}
