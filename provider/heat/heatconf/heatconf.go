// Package heatconf writes heat.conf. No message quotes a value, since any of them may be a password.
package heatconf

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/openstackx/pulumi-openstackx/provider/internal/component/problem"
)

// CAFile is the path of the cloud's CA certificate in the pods.
const CAFile = "/etc/heat/ca.crt"

// Sections are options by section and name.
type Sections = map[string]map[string]string

// Settings are what heat.conf is rendered from.
type Settings struct {
	DatabaseURL, TransportURL, EncryptionKey string

	Region, EndpointType string
	// KeystoneRegion is where the catalog lists Keystone, which need not be the region that Heat serves.
	KeystoneRegion string
	// AuthURL is Keystone's URL for the pods, and PublicAuthURL its URL for users and their servers.
	AuthURL, PublicAuthURL string
	HasCA                  bool

	User, Password, Project, DomainID                       string
	StackDomain, StackDomainAdmin, StackDomainAdminPassword string

	// CfnURL is the CloudFormation API's public URL without a version.
	CfnURL        string
	EngineWorkers int
	Overrides     Sections
}

// Render returns the file. The same settings always give the same text, since a change restarts Heat.
func (s Settings) Render() string {
	sections := s.defaults()
	for name, options := range s.Overrides {
		name = sectionName(name)
		if sections[name] == nil {
			sections[name] = map[string]string{}
		}
		maps.Copy(sections[name], options)
	}
	var file strings.Builder
	for _, name := range slices.Sorted(maps.Keys(sections)) {
		fmt.Fprintf(&file, "[%s]\n", name)
		for _, option := range slices.Sorted(maps.Keys(sections[name])) {
			// oslo.config drops one pair of quotes and expands $name. Unlike $$, \$ also works after a backslash.
			fmt.Fprintf(&file, "%s = \"%s\"\n", option, strings.ReplaceAll(sections[name][option], "$", `\$`))
		}
		file.WriteString("\n")
	}
	return file.String()
}

func (s Settings) defaults() Sections {
	keystone := unversioned(s.AuthURL)
	// The trustee has no project: its scope is the trust.
	trustee := map[string]string{
		"auth_type": "password", "auth_url": keystone + "/v3",
		"username": s.User, "password": s.Password, "user_domain_id": s.DomainID,
	}
	service := func(options map[string]string) map[string]string {
		maps.Copy(options, trustee)
		options["project_name"], options["project_domain_id"] = s.Project, s.DomainID
		options["region_name"] = s.KeystoneRegion
		return options
	}
	sections := Sections{
		"DEFAULT": {
			"transport_url":                 s.TransportURL,
			"auth_encryption_key":           s.EncryptionKey,
			"region_name_for_services":      s.Region,
			"stack_user_domain_name":        s.StackDomain,
			"stack_domain_admin":            s.StackDomainAdmin,
			"stack_domain_admin_password":   s.StackDomainAdminPassword,
			"heat_metadata_server_url":      s.CfnURL,
			"heat_waitcondition_server_url": s.CfnURL + "/v1/waitcondition",
			"server_keystone_endpoint_type": "public",
			"num_engine_workers":            strconv.Itoa(s.EngineWorkers),
		},
		"database": {"connection": s.DatabaseURL},
		"trustee":  trustee,
		"keystone_authtoken": service(map[string]string{
			"www_authenticate_uri": unversioned(s.PublicAuthURL) + "/v3", "interface": s.EndpointType,
			"service_type": "orchestration", "service_token_roles_required": "true",
		}),
		// Heat appends /v3/ec2tokens, whether or not the catalog's URL has a version.
		"ec2authtoken":     service(map[string]string{"endpoint_override": keystone}),
		"clients":          {"endpoint_type": s.EndpointType},
		"clients_keystone": {"auth_uri": keystone},
		// Servers are given this URL for their signals.
		"clients_heat":     {"endpoint_type": "public"},
		"oslo_concurrency": {"lock_path": "/tmp"},
		// Since 4.3, RabbitMQ refuses the transient queues that are the default.
		"oslo_messaging_rabbit": {"rabbit_quorum_queue": "true", "rabbit_transient_quorum_queue": "true"},
		"oslo_middleware":       {"enable_proxy_headers_parsing": "true"},
	}
	if s.HasCA {
		sections["clients"]["ca_file"] = CAFile
		sections["keystone_authtoken"]["cafile"] = CAFile
		sections["ec2authtoken"]["cafile"] = CAFile
	}
	return sections
}

func unversioned(keystone string) string {
	return strings.TrimSuffix(strings.TrimRight(keystone, "/"), "/v3")
}

// sectionName normalises a section's name as oslo.config does.
func sectionName(name string) string {
	if strings.EqualFold(name, "DEFAULT") {
		return "DEFAULT"
	}
	return strings.ToLower(name)
}

// Option returns an option's value among overrides, and whether they have it.
func Option(overrides Sections, section, option string) (value string, given bool) {
	for name, options := range overrides {
		if sectionName(name) == section {
			value, given = options[option]
		}
	}
	return value, given
}

var namePattern = regexp.MustCompile(`^[A-Za-z0-9_][A-Za-z0-9_.-]*$`)

// reserved options must match something else that the component manages. The values are advice for the user.
var reserved = Sections{
	"DEFAULT": {
		"auth_encryption_key":         "set `encryptionKey` instead",
		"transport_url":               "set `transportUrl` instead",
		"host":                        "it is always the pod's name",
		"stack_user_domain_name":      "set `stackDomain` instead",
		"stack_user_domain_id":        "set `stackDomain` instead",
		"stack_user_domain":           "set `stackDomain` instead",
		"stack_domain_admin":          "it is derived from `serviceUser`",
		"stack_domain_admin_password": "change `passwordGeneration` to rotate it",
	},
	"database": {"connection": "set `databaseUrl` instead"},
}

// CheckOverrides reports the overrides that [Settings.Render] cannot write correctly.
func CheckOverrides(place string, overrides Sections, problems *problem.List) {
	seen := map[string]bool{}
	for _, section := range slices.Sorted(maps.Keys(overrides)) {
		sectionPlace := fmt.Sprintf("%s[%q]", place, section)
		if !namePattern.MatchString(section) {
			problems.Addf(sectionPlace, "is not a valid section name; write it without brackets, such as DEFAULT")
		}
		if seen[sectionName(section)] {
			problems.Addf(sectionPlace, "is given twice with different capitalisation; merge the two sections")
		}
		seen[sectionName(section)] = true
		checkSignIn(sectionPlace, sectionName(section), overrides[section], problems)
		for _, option := range slices.Sorted(maps.Keys(overrides[section])) {
			optionPlace := fmt.Sprintf("%s[%q]", sectionPlace, option)
			advice := reserved[sectionName(section)][option]
			switch {
			case !namePattern.MatchString(option):
				problems.Addf(optionPlace, "is not a valid option name; use letters, digits and underscores")
			case advice != "":
				problems.Addf(optionPlace, "cannot be overridden; %s", advice)
			case strings.ContainsAny(overrides[section][option], "\r\n\x00"):
				problems.Addf(optionPlace, "contains a line break, which heat.conf does not allow; "+
					"put the value on one line (in YAML, use >- instead of |)")
			}
		}
	}
}

// CheckUsers reports the sections that would sign in as another user with the service user's password.
func CheckUsers(place string, overrides Sections, serviceUser string, problems *problem.List) {
	for _, section := range slices.Sorted(maps.Keys(overrides)) {
		user := overrides[section]["username"]
		_, hasPassword := overrides[section]["password"]
		if signsIn(sectionName(section)) && !hasPassword && user != "" && !strings.EqualFold(user, serviceUser) {
			problems.Addf(fmt.Sprintf(`%s[%q]["username"]`, place, section), "would sign in with the password of Heat's service user; "+
				"set `serviceUser` to rename that user, or add the `password` of this one")
		}
	}
}

func signsIn(section string) bool {
	_, hasPassword := Settings{}.defaults()[section]["password"]
	return hasPassword
}

// checkSignIn reports credentials that Keystone would refuse.
func checkSignIn(place, section string, options map[string]string, problems *problem.List) {
	if !signsIn(section) {
		return
	}
	_, hasPassword := options["password"]
	if hasPassword && options["username"] == "" && options["user_id"] == "" {
		problems.Addf(place+`["password"]`, "is not the password of Heat's service user; "+
			"change `passwordGeneration` to rotate that, or set the `username` that this one belongs to")
	}
	for _, option := range []string{"project_name", "project_id", "domain_name", "domain_id", "system_scope"} {
		if section == "trustee" && options[option] != "" {
			problems.Addf(fmt.Sprintf("%s[%q]", place, option), "gives the trustee a second scope beside each stack's trust, "+
				"so that it could not sign in; remove it")
		}
	}
}
