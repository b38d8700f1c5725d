package main

import (
	"slices"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
)

type recorder struct{ inputs resource.PropertyMap }

func (r *recorder) NewResource(args pulumi.MockResourceArgs) (string, resource.PropertyMap, error) {
	r.inputs = args.Inputs
	return args.Name, resource.PropertyMap{"publicIp": resource.NewProperty("203.0.113.10")}, nil
}

func (*recorder) Call(pulumi.MockCallArgs) (resource.PropertyMap, error) { return nil, nil }

func TestOnlyAnnHasSudo(t *testing.T) {
	t.Setenv("PULUMI_CONFIG", `{"bastion:allowedCidr": "198.51.100.0/24"}`)
	var mocks recorder
	if err := pulumi.RunErr(program, pulumi.WithMocks("bastion", "test", &mocks)); err != nil {
		t.Fatal(err)
	}

	var admins []string
	for _, user := range mocks.inputs["users"].ArrayValue() {
		if fields := user.ObjectValue(); fields["sudo"].V == true {
			admins = append(admins, fields["name"].StringValue())
		}
	}
	if !slices.Equal(admins, []string{"ann"}) {
		t.Errorf("these have sudo: %v", admins)
	}
}
