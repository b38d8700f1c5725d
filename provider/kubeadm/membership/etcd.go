package membership

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/openstackx/pulumi-openstackx/provider/internal/kube/kubeapi"
)

const (
	etcdPort         = 2379
	largestEtcdReply = 1 << 20
)

// A member's name is its node's, or empty if it never started. etcd's JSON has 64-bit numbers as text.
type member struct {
	ID, Name  string
	PeerURLs  []string
	IsLearner bool
	// healthy and leads are what the member says of itself.
	healthy, leads bool
}

// An exit is how a member leaves. Without a member there is nothing to do.
type exit struct {
	member *member
	// helper is a healthy member that stays.
	helper member
}

// planExit fails unless the members that stay have a quorum.
func planExit(members []member, d Departure) (exit, error) {
	leaving := slices.IndexFunc(members, func(m member) bool {
		return m.Name == d.Name || m.Name == "" && slices.Contains(m.PeerURLs, "https://"+d.Address+":2380")
	})
	if leaving < 0 {
		return exit{}, nil
	}
	var healthy []member
	var unwell []string
	for i, m := range members {
		switch {
		case i == leaving || m.IsLearner:
		case m.healthy:
			healthy = append(healthy, m)
		default:
			unwell = append(unwell, m.Name)
		}
	}
	switch {
	case len(healthy)+len(unwell) == 0:
		return exit{}, errOnlyMember
	case len(healthy) <= len(unwell):
		return exit{}, fmt.Errorf("etcd would have no quorum without it, because these members do not answer: %s; repair or replace them first",
			strings.Join(unwell, ", "))
	}
	return exit{&members[leaving], healthy[0]}, nil
}

var errOnlyMember = final{errors.New("it is the only member of etcd, and all the cluster's data would go with it; raise controlPlane.count to 3 first")}

// planEtcdExit asks every member how it is.
func (c *Cluster) planEtcdExit(ctx context.Context, d Departure, succeeded bool) (exit, error) {
	nodes, err := kubeapi.List[node](ctx, c.api, nodeRef(""), controlPlaneLabel)
	if err != nil {
		return exit{}, err
	}
	nodes = slices.DeleteFunc(nodes, func(n node) bool { return n.Metadata.Name == d.Name })
	if len(nodes) == 0 && d.ServerGone {
		// Whoever answers is not the member that is gone, so this is a cluster founded since.
		return exit{}, nil
	} else if len(nodes) == 0 {
		return exit{}, errOnlyMember
	}
	var list struct{ Members []member }
	for _, other := range nodes {
		// A member that has been removed would otherwise answer with the list that it last saw.
		if err = c.etcd(ctx, other.Metadata.Name, "cluster/member/list", map[string]bool{"linearizable": true}, &list); err == nil {
			break
		}
	}
	if err != nil {
		return exit{}, err
	}
	for i, m := range list.Members {
		var status struct {
			Leader string
			Errors []string
		}
		asked := m.Name != "" && (m.Name != d.Name || !d.ServerGone || succeeded)
		if asked && c.etcd(ctx, m.Name, "maintenance/status", struct{}{}, &status) == nil {
			list.Members[i].healthy = status.Leader != "" && len(status.Errors) == 0
			list.Members[i].leads = status.Leader == m.ID
		}
		if succeeded && m.Name == d.Name && list.Members[i].healthy {
			return exit{}, nil
		}
	}
	return planExit(list.Members, d)
}

func (c *Cluster) leaveEtcd(ctx context.Context, d Departure, succeeded bool) error {
	plan, err := c.planEtcdExit(ctx, d, succeeded)
	if plan.member == nil {
		return err
	}
	// Handing over spares the cluster an election, during which it takes no writes.
	if plan.member.leads {
		if err := c.etcd(ctx, d.Name, "maintenance/transfer-leadership", map[string]string{"targetID": plan.helper.ID}, &struct{}{}); err != nil {
			return err
		}
	}
	return c.etcd(ctx, plan.helper.Name, "cluster/member/remove", map[string]string{"ID": plan.member.ID}, &struct{}{})
}

// etcd calls the JSON gateway of a node's member through the API server, so that etcd's port stays closed.
func (c *Cluster) etcd(ctx context.Context, node, method string, request, reply any) error {
	if err := c.callEtcd(ctx, node, method, request, reply); err != nil {
		return fmt.Errorf("etcd on %s, %s: %w", node, method, err)
	}
	return nil
}

func (c *Cluster) callEtcd(ctx context.Context, node, method string, request, reply any) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	config, err := c.etcdTLS()
	if err != nil {
		return err
	}
	body, err := json.Marshal(request)
	if err != nil {
		return err
	}
	// The name is in every member's certificate. It is never dialled.
	message, err := http.NewRequestWithContext(ctx, http.MethodPost, "https://localhost/v3/"+method, bytes.NewReader(body))
	if err != nil {
		return err
	}
	tunnel, err := c.forward(ctx, "etcd-"+node, etcdPort)
	if err != nil {
		return err
	}
	defer tunnel.Close()
	response, err := (&http.Transport{
		TLSClientConfig: config, DisableKeepAlives: true,
		DialContext: func(context.Context, string, string) (net.Conn, error) { return tunnel, nil },
	}).RoundTrip(message)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	decoder := json.NewDecoder(io.LimitReader(response.Body, largestEtcdReply))
	if response.StatusCode != http.StatusOK {
		refusal := struct{ Message string }{response.Status}
		_ = decoder.Decode(&refusal)
		return errors.New(refusal.Message)
	}
	return decoder.Decode(reply)
}

func (c *Cluster) etcdTLS() (*tls.Config, error) {
	client, err := c.Etcd.Issue("openstackx", "openstackx", time.Now(), ownLifetime)
	if err != nil {
		return nil, final{err}
	}
	certificate, err := client.TLS()
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM([]byte(c.Etcd.Public))
	return &tls.Config{RootCAs: roots, Certificates: []tls.Certificate{certificate}}, err
}
