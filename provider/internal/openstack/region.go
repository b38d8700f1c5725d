package openstack

import "cmp"

// In returns the session for another region. An empty region is the session's own.
func (s *Session) In(region string) *Session { return s.in(cmp.Or(region, s.Region)) }
