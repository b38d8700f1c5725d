package orc

import "github.com/openstackx/pulumi-openstackx/provider/internal/component"

// Offer is what this package adds to the provider.
var Offer = component.Offer{}
