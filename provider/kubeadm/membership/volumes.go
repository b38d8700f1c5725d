package membership

import (
	"context"
	"fmt"
	"slices"

	"github.com/openstackx/pulumi-openstackx/provider/internal/component/problem"
	"github.com/openstackx/pulumi-openstackx/provider/internal/kube"
)

// A LocalDataError names the claims whose data would be deleted with a node.
type LocalDataError []string

func (e LocalDataError) Error() string {
	return fmt.Sprintf("its disk holds the data of %s. Move the data and delete the volumes, or set deleteLocalData to give it up. "+
		"That cannot take effect on a locked, shelved or broken server: repair it, or delete it and run `pulumi up --refresh`",
		problem.Choice(e))
}

type requirement struct {
	Key, Operator string
	Values        []string
}

// matches takes an operator that compares numbers for true.
func (r requirement) matches(labels map[string]string) bool {
	value, has := labels[r.Key]
	switch listed := has && slices.Contains(r.Values, value); r.Operator {
	case "In":
		return listed
	case "NotIn":
		return !listed
	case "DoesNotExist":
		return !has
	}
	return has
}

type volume struct {
	Metadata struct{ Name string }
	Spec     struct {
		Local, HostPath               *struct{}
		ClaimRef                      *struct{ Namespace, Name string }
		PersistentVolumeReclaimPolicy string
		NodeAffinity                  *struct {
			Required struct {
				NodeSelectorTerms []struct{ MatchExpressions, MatchFields []requirement }
			}
		}
	}
	Status struct{ Phase string }
}

// hasData is also true after its claim has gone, unless the data was to go with the claim.
func (v volume) hasData() bool {
	released := v.Status.Phase == "Released" || v.Status.Phase == "Failed"
	return v.Spec.ClaimRef != nil && (!released || v.Spec.PersistentVolumeReclaimPolicy == "Retain")
}

// isOn tells whether the volume is on the node's own disk. A driver's volume is if it is tied to the node's name, and
// not to a zone. A host path that is tied to nothing is where its pod runs.
func (v volume) isOn(n *node, pods []pod) bool {
	if v.Spec.NodeAffinity == nil {
		claim := v.Spec.ClaimRef
		return v.Spec.HostPath != nil && slices.ContainsFunc(pods, func(p pod) bool { return p.mounts(claim.Namespace, claim.Name) })
	}
	name := n.Metadata.Name
	for _, term := range v.Spec.NodeAffinity.Required.NodeSelectorTerms {
		matches, local := true, v.Spec.Local != nil || v.Spec.HostPath != nil
		for i, r := range slices.Concat(term.MatchExpressions, term.MatchFields) {
			labels := n.Metadata.Labels
			if i >= len(term.MatchExpressions) {
				labels = map[string]string{"metadata.name": name}
			}
			matches = matches && r.matches(labels)
			local = local || r.Operator == "In" && slices.Equal(r.Values, []string{name})
		}
		if matches && local {
			return true
		}
	}
	return false
}

func (p pod) mounts(namespace, claim string) bool {
	for _, mounted := range p.Spec.Volumes {
		if p.Metadata.Namespace == namespace && mounted.PersistentVolumeClaim.ClaimName == claim {
			return true
		}
	}
	return false
}

// CheckLocalData returns a [LocalDataError] if a node holds persistent volumes.
func (c *Cluster) CheckLocalData(ctx context.Context, name string) error {
	volumes, err := kube.List[volume](ctx, c.api, kube.Ref{APIVersion: "v1", Resource: "persistentvolumes"}, "")
	if len(volumes) == 0 {
		return err
	}
	found, err := c.node(ctx, name)
	if err != nil {
		return err
	}
	if found == nil {
		// Deleting the Node by hand has left the disk as it was.
		found = &node{}
		found.Metadata.Name, found.Metadata.Labels = name, map[string]string{"kubernetes.io/hostname": name}
	}
	pods, err := kube.PodsOn[pod](ctx, c.api, name)
	if err != nil {
		return err
	}
	var claims LocalDataError
	for _, v := range volumes {
		if v.hasData() && v.isOn(found, pods) {
			claims = append(claims, fmt.Sprintf("the claim %s/%s (volume %s)", v.Spec.ClaimRef.Namespace, v.Spec.ClaimRef.Name, v.Metadata.Name))
		}
	}
	if claims != nil {
		return claims
	}
	return nil
}
