package kube

import (
	"net/http"
	"path"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/openstackx/pulumi-openstackx/provider/internal/component"
)

func TestAClusterIsRecognisedByWhatTheUserMayRead(t *testing.T) {
	const forbidden = "forbidden"
	type uids = map[string]string
	both := RolloutState{
		RolloutArgs: RolloutArgs{Namespace: "ns", Workload: "deployments/op", Revision: "d digest"}, Identity: Identity{"k", "ns/n"},
	}
	confined, released := both, both
	confined.ClusterID, released.Identity = "", Identity{}
	for name, test := range map[string]struct {
		state   RolloutState
		cluster uids
		refusal string
	}{
		"the same, emptied":            {both, uids{"kube-system": "k"}, ""},
		"another, whatever else it is": {both, uids{"kube-system": "other", "ns": "n"}, "namespaces kube-system with the UID k"},
		"a confined user at home":      {both, uids{"kube-system": forbidden, "ns": "n"}, ""},
		"a confined user elsewhere":    {both, uids{"kube-system": forbidden, "ns": "other"}, "another cluster"},
		"deployed by a confined user":  {confined, uids{"kube-system": "other", "ns": "other", "op": "other"}, "another cluster"},
		"a stranger":                   {both, uids{"kube-system": forbidden, "ns": forbidden, "op": forbidden}, "cannot tell"},
		"0.1.0 at home":                {released, uids{"op": "d"}, ""},
		"0.1.0 elsewhere":              {released, uids{"op": "other"}, "deployments ns/op with the UID d"},
		"0.1.0 in an empty cluster":    {released, uids{}, "another cluster"},
	} {
		client, _ := script(t, func(w http.ResponseWriter, r *http.Request) {
			switch uid := test.cluster[path.Base(r.URL.Path)]; uid {
			case "":
				refuse(http.StatusNotFound, "not found")(w, r)
			case forbidden:
				refuse(http.StatusForbidden, "forbidden")(w, r)
			default:
				answer(http.StatusOK, `{"kind": "Thing", "metadata": {"uid": "`+uid+`"}}`)(w, r)
			}
		})
		if err := client.recognise(t.Context(), test.state.landmarks()); test.refusal == "" {
			assert.NoError(t, err, name)
		} else {
			assert.ErrorContains(t, err, test.refusal, name)
		}
	}
}

func TestAnyChildsClusterIDIsALandmark(t *testing.T) {
	assert.Empty(t, savedLandmarks(map[component.ChildKey]savedChild{{Name: "a"}: {ClusterID: ""}}))
	assert.Equal(t, []landmark{{kubeSystem, "k"}}, savedLandmarks(map[component.ChildKey]savedChild{
		{Type: "openstackx:index:HeatJob"}: {ClusterID: "k", Revision: "a b"}, {Type: "openstackx:index:OrcObject"}: {ClusterID: "k"},
		{Type: "kubernetes:apps/v1:Deployment"}: {Metadata: map[string]any{"namespace": "ns", "name": "api"}},
	}))
}
