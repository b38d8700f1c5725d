package membership

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestOnlyVolumesOnTheNodesOwnDiskKeepIt(t *testing.T) {
	const (
		claimed = `"claimRef": {"namespace": "shop", "name": "db"}, `
		local   = claimed + `"local": {"path": "/data"}`
		driver  = claimed + `"csi": {"driver": "d"}`
	)
	tied := func(kind, key, operator, value string) string {
		return fmt.Sprintf(`, "nodeAffinity": {"required": {"nodeSelectorTerms": [{%q: [{"key": %q, "operator": %q, "values": [%q]}]}]}}`,
			kind, key, operator, value)
	}
	label := func(key, value string) string { return tied("matchExpressions", key, "In", value) }
	here := label("kubernetes.io/hostname", "n")
	for _, c := range []struct {
		name, spec, phase string
		keeps             bool
	}{
		{"local", local + here, "Bound", true},
		{"local, elsewhere", local + label("kubernetes.io/hostname", "m"), "Bound", false},
		{"local, by another label", local + label("zone", "a"), "Bound", true},
		{"local, by exclusion", local + tied("matchExpressions", "zone", "NotIn", "a"), "Bound", false},
		{"local, by field", local + tied("matchFields", "metadata.name", "In", "n"), "Bound", true},
		{"never claimed", `"local": {"path": "/data"}` + here, "Available", false},
		{"released and retained", local + here + `, "persistentVolumeReclaimPolicy": "Retain"`, "Released", true},
		{"released for deletion", local + here + `, "persistentVolumeReclaimPolicy": "Delete"`, "Released", false},
		{"a driver's, on the node", driver + label("topolvm.io/node", "n"), "Bound", true},
		{"a driver's, in the zone", driver + label("zone", "a"), "Bound", false},
		{"a driver's, anywhere", driver, "Bound", false},
		{"a host path that a pod here mounts", claimed + `"hostPath": {"path": "/data"}`, "Bound", true},
		{"another host path", `"claimRef": {"namespace": "blog", "name": "db"}, "hostPath": {"path": "/data"}`, "Bound", false},
	} {
		err := serving(t, map[string]string{
			"n": `{"kind": "Node", "metadata": {"name": "n", "labels": {"kubernetes.io/hostname": "n", "topolvm.io/node": "n", "zone": "a"}}}`,
			"pods": `{"kind": "PodList", "apiVersion": "v1", "items": [
				{"metadata": {"namespace": "shop"}, "spec": {"volumes": [{"persistentVolumeClaim": {"claimName": "db"}}]}}]}`,
			"persistentvolumes": fmt.Sprintf(`{"kind": "PersistentVolumeList", "apiVersion": "v1", "items": [
				{"metadata": {"name": "v"}, "spec": {%s}, "status": {"phase": %q}}]}`, c.spec, c.phase),
		}).CheckLocalData(t.Context(), "n")
		if c.keeps {
			assert.Equal(t, LocalDataError{"the claim shop/db (volume v)"}, err, c.name)
		} else {
			assert.NoError(t, err, c.name)
		}
	}
}
