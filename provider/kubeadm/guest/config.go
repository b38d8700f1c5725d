package guest

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"sigs.k8s.io/yaml"

	"github.com/openstackx/pulumi-openstackx/provider/kubeadm/pki"
)

type object = map[string]any

const configVersion = "kubeadm.k8s.io/v1beta4"

// The flags that the user cannot set.
var (
	OwnKubeletArgs   = []string{"node-ip", "node-labels", "register-with-taints", "hostname-override"}
	OwnAPIServerArgs = []string{
		"advertise-address", "secure-port", "service-cluster-ip-range", "client-ca-file", "tls-cert-file", "tls-private-key-file",
		"etcd-servers", "etcd-cafile", "etcd-certfile", "etcd-keyfile",
	}
)

// kubeadmConfig returns the file for `kubeadm init` or `kubeadm join`.
func (c Cluster) kubeadmConfig(node Node) (string, error) {
	own := object{"apiVersion": configVersion, "nodeRegistration": c.registration(node), "timeouts": c.timeouts()}
	api := object{"advertiseAddress": node.Address, "bindPort": APIPort}
	if node.Role == FirstNode {
		// kubeadm insists on making a token, which no node uses.
		maps.Copy(own, object{"kind": "InitConfiguration", "localAPIEndpoint": api, "bootstrapTokens": []object{{"ttl": "1m"}}})
		return documents(own, c.clusterConfig())
	}
	maps.Copy(own, object{"kind": "JoinConfiguration", "discovery": object{"file": object{"kubeConfigPath": folder + "join.conf"}}})
	if node.Role == ControlPlane {
		own["controlPlane"] = object{"localAPIEndpoint": api}
	}
	return documents(own)
}

// minPatience is the longest of kubeadm's own time-outs.
const minPatience = 5 * time.Minute

// timeouts keep kubeadm from giving up before the update does: a failed init cannot be run again.
func (c Cluster) timeouts() object {
	timeouts := object{}
	for _, name := range []string{
		"controlPlaneComponentHealthCheck", "kubeletHealthCheck", "kubernetesAPICall", "etcdAPICall", "tlsBootstrap", "discovery",
	} {
		timeouts[name] = max(c.ReadyTimeout, minPatience).String()
	}
	return timeouts
}

func (c Cluster) clusterConfig() object {
	apiServer := object{"certSANs": append([]string{c.Address}, c.OtherNames...)}
	setExtraArgs(apiServer, c.APIServerArgs)
	return object{
		"apiVersion": configVersion, "kind": "ClusterConfiguration",
		"clusterName": c.Name, "kubernetesVersion": "v" + c.Version.String(), "imageRepository": c.ImageRepository,
		// Nodes use the private address, which needs neither DNS nor hairpin NAT.
		"controlPlaneEndpoint": c.Address + ":" + strconv.Itoa(APIPort),
		"apiServer":            apiServer,
		"networking":           object{"podSubnet": c.PodCIDR, "serviceSubnet": c.ServiceCIDR},
		// Nothing runs between updates that could renew them, and they lie beside the keys that sign them.
		"certificateValidityPeriod": pki.CALifetime.String(),
	}
}

func setExtraArgs(component object, flags map[string]string) {
	delete(component, "extraArgs")
	if len(flags) > 0 {
		component["extraArgs"] = namesAndValues(flags)
	}
}

// WithAPIServerArgs returns a running cluster's ClusterConfiguration with these flags in place of its own.
// It fails rather than lose one of those, unless mayDrop is set.
func WithAPIServerArgs(stored string, flags map[string]string, mayDrop bool) (string, error) {
	var config object
	if err := yaml.Unmarshal([]byte(stored), &config); err != nil || config["apiVersion"] != configVersion {
		return "", fmt.Errorf("it has no ClusterConfiguration of the version %s", configVersion)
	}
	apiServer, _ := config["apiServer"].(object)
	if apiServer == nil {
		apiServer = object{}
	}
	var dropped []string
	earlier, _ := apiServer["extraArgs"].([]any)
	for _, entry := range earlier {
		flag, _ := entry.(object)
		name, _ := flag["name"].(string)
		if _, kept := flags[name]; !kept && !mayDrop {
			dropped = append(dropped, name)
		}
	}
	if dropped != nil {
		return "", fmt.Errorf("it has flags that were set by hand and would be lost: %s; add them to apiServerArgs", strings.Join(dropped, ", "))
	}
	setExtraArgs(apiServer, flags)
	config["apiServer"] = apiServer
	return documents(config)
}

func (c Cluster) registration(node Node) object {
	args := map[string]string{"node-ip": node.Address}
	maps.Copy(args, c.KubeletArgs)
	var labels []string
	for _, key := range slices.Sorted(maps.Keys(node.Labels)) {
		if KubeletMaySet(key) {
			labels = append(labels, key+"="+node.Labels[key])
		}
	}
	if labels != nil {
		args["node-labels"] = strings.Join(labels, ",")
	}
	registration := object{
		"name": node.Name, "criSocket": "unix:///run/containerd/containerd.sock", "kubeletExtraArgs": namesAndValues(args),
	}
	// Only an empty list keeps kubeadm from tainting the control plane.
	if len(node.Taints) > 0 || node.Role != Worker && c.Schedulable {
		registration["taints"] = append([]Taint{}, node.Taints...)
	}
	return registration
}

// kubeVIP returns the static pod that holds the cluster's address on whichever control-plane node has the lease.
func (c Cluster) kubeVIP(node Node) (string, error) {
	const kubeconfig = "/etc/kubernetes/admin.conf"
	return documents(object{
		"apiVersion": "v1", "kind": "Pod", "metadata": object{"name": "kube-vip", "namespace": "kube-system"},
		"spec": object{
			"hostNetwork": true, "priorityClassName": "system-node-critical",
			"hostAliases": []object{{"ip": "127.0.0.1", "hostnames": []string{pki.ServerName}}},
			"volumes":     []object{{"name": "kubeconfig", "hostPath": object{"path": kubeconfig, "type": "File"}}},
			"containers": []object{{
				"name": "kube-vip", "image": c.KubeVIPImage, "imagePullPolicy": "IfNotPresent", "args": []string{"manager"},
				"env": namesAndValues(map[string]string{
					"address": c.Address, "vip_subnet": "32", "port": strconv.Itoa(APIPort), "vip_nodename": node.Name,
					"vip_arp": "true", "cp_enable": "true", "cp_namespace": "kube-system", "vip_leaderelection": "true",
					"vip_leaseduration": "15", "vip_renewdeadline": "10", "vip_retryperiod": "2",
				}),
				"securityContext": object{"capabilities": object{"add": []string{"NET_ADMIN", "NET_RAW"}, "drop": []string{"ALL"}}},
				"volumeMounts":    []object{{"name": "kubeconfig", "mountPath": kubeconfig, "readOnly": true}},
			}},
		},
	})
}

func namesAndValues(values map[string]string) (list []object) {
	for _, name := range slices.Sorted(maps.Keys(values)) {
		list = append(list, object{"name": name, "value": values[name]})
	}
	return list
}

func documents(objects ...object) (string, error) {
	texts := make([]string, len(objects))
	for i, o := range objects {
		text, err := yaml.Marshal(o)
		if err != nil {
			return "", fmt.Errorf("encoding the %s: %w", o["kind"], err)
		}
		texts[i] = string(text)
	}
	return strings.Join(texts, "---\n"), nil
}
