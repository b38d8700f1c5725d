package cloud

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"

	"github.com/gophercloud/gophercloud/v2"
	"github.com/gophercloud/utils/v2/openstack/clientconfig"

	"github.com/openstackx/pulumi-openstackx/provider/internal/retry"
	"github.com/openstackx/pulumi-openstackx/provider/internal/source"
)

// A Login is what settings, environment and clouds.yaml come to together.
type Login struct {
	Settings
	Auth gophercloud.AuthOptions
}

// Resolve follows the stock provider's order of precedence, its quirks included, so that both reach one project.
func (s Settings) Resolve() (*Login, error) {
	s = s.withEnvironment()
	if !slices.Contains([]string{"", "public", "internal", "admin"}, strings.TrimSuffix(s.EndpointType, "URL")) {
		return nil, fmt.Errorf("endpointType: %q is not public, internal or admin", s.EndpointType)
	}
	options := &clientconfig.ClientOpts{Cloud: s.Cloud, RegionName: s.Region}
	switch {
	case s.Cloud != "":
		entry, err := clientconfig.GetCloudFromYAML(options)
		if err != nil {
			return nil, fmt.Errorf("cannot use the cloud %q: %w; check openstack:cloud, OS_CLOUD and OS_CLIENT_CONFIG_FILE", s.Cloud, err)
		}
		s.Region = cmp.Or(s.Region, entry.RegionName)
		s.CACertFile = cmp.Or(s.CACertFile, entry.CACertFile)
		s.Cert, s.Key = cmp.Or(s.Cert, entry.ClientCertFile), cmp.Or(s.Key, entry.ClientKeyFile)
		if s.Insecure == nil && entry.Verify != nil {
			s.Insecure = new(!*entry.Verify)
		}
	case s.AuthURL != "":
		options.AuthInfo = s.authInfo()
	default:
		return nil, errors.New("no OpenStack cloud is configured; run `pulumi config set openstack:cloud NAME` " +
			"with a name from clouds.yaml, or source an openrc file")
	}
	auth, err := clientconfig.AuthOptions(options)
	if err != nil {
		return nil, fmt.Errorf("the OpenStack credentials are incomplete: %w", err)
	}
	// A token cannot be renewed with itself.
	auth.AllowReauth = (s.AllowReauth == nil || *s.AllowReauth) && auth.TokenID == ""
	return &Login{s, *auth}, nil
}

func (s Settings) authInfo() *clientconfig.AuthInfo {
	info := &clientconfig.AuthInfo{
		AuthURL: s.AuthURL, Token: s.Token, Username: s.UserName, UserID: s.UserID, Password: s.Password,
		ApplicationCredentialID: s.ApplicationCredentialID, ApplicationCredentialName: s.ApplicationCredentialName,
		ApplicationCredentialSecret: s.ApplicationCredentialSecret,
		ProjectID:                   s.TenantID, ProjectName: s.TenantName,
		DomainID: s.DomainID, DomainName: s.DomainName, DefaultDomain: cmp.Or(s.DefaultDomain, "default"),
		UserDomainID: s.UserDomainID, UserDomainName: s.UserDomainName,
		ProjectDomainID: s.ProjectDomainID, ProjectDomainName: s.ProjectDomainName,
	}
	if s.SystemScope != nil && *s.SystemScope {
		info.SystemScope = "true"
	}
	return info
}

// Authorities returns the PEM text of the cloud's private authorities, or nil.
func (l *Login) Authorities() ([]byte, error) { return pathOrPEM("cacertFile", l.CACertFile) }

func pathOrPEM(setting, value string) ([]byte, error) {
	if value == "" {
		return nil, nil
	}
	if strings.Contains(value, "-----BEGIN") {
		return []byte(value), nil
	}
	text, err := os.ReadFile(source.Path(value))
	if err != nil {
		// Only the cause: a mangled key is no path to print.
		return nil, fmt.Errorf("%s is neither PEM text nor a readable file: %w", setting, errors.Unwrap(err))
	}
	return source.Text(text), nil
}

func (l *Login) tlsConfig() (*tls.Config, error) {
	config := &tls.Config{InsecureSkipVerify: l.Insecure != nil && *l.Insecure}
	authorities, err := l.Authorities()
	if err != nil {
		return nil, err
	}
	if authorities != nil {
		config.RootCAs = x509.NewCertPool()
		if !config.RootCAs.AppendCertsFromPEM(authorities) {
			return nil, errors.New("cacertFile holds no PEM certificate")
		}
	}
	if l.Cert == "" || l.Key == "" {
		return config, nil
	}
	cert, certErr := pathOrPEM("cert", l.Cert)
	key, keyErr := pathOrPEM("key", l.Key)
	pair, pairErr := tls.X509KeyPair(cert, key)
	if err := cmp.Or(certErr, keyErr, pairErr); err != nil {
		return nil, fmt.Errorf("cannot use the client certificate: %w", err)
	}
	config.Certificates = []tls.Certificate{pair}
	return config, nil
}

const (
	// largestReply is far above a page of any listing.
	largestReply = 256 << 20
	// connectionsPerHost keeps a high --parallel polite, and leaves room beside long uploads.
	connectionsPerHost = 64
)

func (l *Login) httpClient() (http.Client, error) {
	config, err := l.tlsConfig()
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.TLSClientConfig = config
	transport.MaxConnsPerHost, transport.MaxIdleConnsPerHost = connectionsPerHost, connectionsPerHost
	transport.WriteBufferSize = 64 << 10
	policy := retry.Default
	if l.MaxRetries != nil {
		policy.Retries = max(policy.Retries, *l.MaxRetries)
	}
	return http.Client{
		Transport:     &retry.Transport{Next: transport, Policy: policy, Limit: largestReply},
		CheckRedirect: keepCredentialsHome,
	}, err
}

func keepCredentialsHome(next *http.Request, earlier []*http.Request) error {
	first := earlier[0].URL
	switch {
	case len(earlier) > source.MaxRedirects:
		return fmt.Errorf("more than %d redirects", source.MaxRedirects)
	case next.URL.Hostname() != first.Hostname() || first.Scheme == "https" && next.URL.Scheme != "https":
		return fmt.Errorf("it redirects to %s, where the credentials must not follow; use that address if you trust it", source.Redact(next.URL.String()))
	}
	return nil
}
