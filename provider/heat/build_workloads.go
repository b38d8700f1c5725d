package heat

import (
	appsv1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/apps/v1"
	corev1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/core/v1"
	metav1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/meta/v1"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/openstackx/pulumi-openstackx/provider/internal/component/input"
	"github.com/openstackx/pulumi-openstackx/provider/internal/kube"
)

// forceApply lets an update take back the fields that [builder.switchAccounts] has patched.
var forceApply = pulumi.StringMap{"pulumi.com/patchForce": pulumi.String("true")}

// addWorkloads registers the engine and both APIs, each with a Service. It returns these children and their UIDs.
func (b *builder) addWorkloads(after pulumi.ResourceOption) (children []pulumi.Resource, uids []any) {
	role := b.engine.role
	headless := b.addService(role, corev1.ServiceSpecArgs{ClusterIP: pulumi.String("None")})
	engine := kube.Add(b.Builder, appsv1.NewStatefulSet, role, &appsv1.StatefulSetArgs{
		Metadata: b.metadata(role, kube.AwaitOnlyDeletion, forceApply),
		Spec: appsv1.StatefulSetSpecArgs{
			Replicas:    input.IntPtr(b.engine.Replicas),
			Selector:    metav1.LabelSelectorArgs{MatchLabels: pulumi.ToStringMap(b.labels(role))},
			Template:    b.templates[role],
			ServiceName: pulumi.String(b.objectName(role)),
			// With OrderedReady, a pod that never became ready would block the update that fixes it.
			PodManagementPolicy: pulumi.String("Parallel"),
		},
	}, after, kube.FixedName)
	if b.Err != nil {
		return nil, nil
	}
	children = append(children, headless, engine)
	uids = append(uids, kube.UID(headless, headless.Metadata), kube.UID(engine, engine.Metadata))

	for _, a := range []api{b.api, b.cfn} {
		port := corev1.ServicePortArgs{Name: pulumi.String("http"), Port: pulumi.Int(a.port), TargetPort: pulumi.String("http")}
		service := b.addService(a.role, corev1.ServiceSpecArgs{Ports: corev1.ServicePortArray{port}})
		deployment := kube.Add(b.Builder, appsv1.NewDeployment, a.role, &appsv1.DeploymentArgs{
			Metadata: b.metadata(a.role, kube.AwaitOnlyDeletion, forceApply),
			Spec: appsv1.DeploymentSpecArgs{
				Replicas: input.IntPtr(a.Replicas),
				Selector: metav1.LabelSelectorArgs{MatchLabels: pulumi.ToStringMap(b.labels(a.role))},
				Template: b.templates[a.role],
			},
		}, after, kube.FixedName)
		if b.Err != nil {
			return nil, nil
		}
		children = append(children, service, deployment)
		uids = append(uids, kube.UID(service, service.Metadata), kube.UID(deployment, deployment.Metadata))
	}
	for _, w := range b.workloads() {
		if kube.HasBudget(w.Replicas) {
			b.AddBudget(w.role+"-budget", b.metadata(w.role), b.labels(w.role), b.after())
		}
	}
	return children, uids
}

func (b *builder) addService(role string, spec corev1.ServiceSpecArgs) *corev1.Service {
	spec.Selector = pulumi.ToStringMap(b.labels(role))
	args := &corev1.ServiceArgs{Metadata: b.metadata(role, skipAwait), Spec: spec}
	return kube.Add(b.Builder, corev1.NewService, role+"-service", args, b.after(), kube.FixedName)
}
