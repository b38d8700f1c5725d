# What the fake serves. Golden files quote these values, so add to them rather than change them.
token:
  expires_at: "2200-01-01T00:00:00.000000Z"
  user: {id: admin-user-id, name: admin, domain: {id: default, name: Default}}
  project: {id: own-project-id, name: admin, domain: {id: default, name: Default}}
  roles: [{id: admin-role-id, name: admin}, {id: member-role-id, name: member}, {id: reader-role-id, name: reader}]
  catalog:
    - id: keystone-service
      name: keystone
      type: identity
      endpoints:
        - {interface: public, region: RegionOne, region_id: RegionOne, url: "http://cloud.example.test/identity/v3"}
        - {interface: internal, region: RegionOne, region_id: RegionOne, url: "http://internal.example.test/identity/v3"}
        - {interface: public, region: RegionTwo, region_id: RegionTwo, url: "http://cloud.example.test/identity/v3"}
        - {interface: internal, region: RegionTwo, region_id: RegionTwo, url: "http://internal.example.test/identity/v3"}
    - id: nova-service
      name: nova
      type: compute
      endpoints:
        - {interface: public, region: RegionOne, region_id: RegionOne, url: "http://cloud.example.test/compute/v2.1"}
        - {interface: public, region: RegionTwo, region_id: RegionTwo, url: "http://cloud.example.test/compute/v2.1"}
    - id: glance-service
      name: glance
      type: image
      endpoints:
        - {interface: public, region: RegionOne, region_id: RegionOne, url: "http://cloud.example.test/image"}
        - {interface: public, region: RegionTwo, region_id: RegionTwo, url: "http://cloud.example.test/image"}
    - id: neutron-service
      name: neutron
      type: network
      endpoints:
        - {interface: public, region: RegionOne, region_id: RegionOne, url: "http://cloud.example.test/network"}
        - {interface: public, region: RegionTwo, region_id: RegionTwo, url: "http://cloud.example.test/network"}
    - id: cinder-service
      name: cinder
      type: volumev3
      endpoints:
        - {interface: public, region: RegionOne, region_id: RegionOne, url: "http://cloud.example.test/volume/v3"}
        - {interface: public, region: RegionTwo, region_id: RegionTwo, url: "http://cloud.example.test/volume/v3"}

# Replies that are sent as they are.
documents:
  /compute/v2.1/limits:
    limits:
      absolute: {maxTotalInstances: 100, maxTotalCores: -1, maxTotalRAMSize: -1, maxServerGroups: 10, totalInstancesUsed: 1}
  /compute/v2.1/os-availability-zone:
    availabilityZoneInfo: [{zoneName: az1, zoneState: {available: true}}, {zoneName: az2, zoneState: {available: true}}]
  /compute/v2.1/flavors/legacy-flavor-id/os-flavor-access:
    flavor_access: [{flavor_id: legacy-flavor-id, tenant_id: research-project-id}]
  /network/v2.0/quotas/own-project-id/details: &network-quota
    quota: {network: {limit: 100, used: 1}, port: {limit: 500, used: 1}, floatingip: {limit: 50, used: 1}}
  /network/v2.0/quotas/own-project-id/details.json: *network-quota
  /volume/v3/types:
    volume_types: [{id: fast-type-id, name: fast}]
  /volume/v3/limits:
    limits:
      absolute: {maxTotalVolumes: 100, maxTotalVolumeGigabytes: -1}

# Collections. A query filters by the fields that an item has, and PATH/ID returns one item.
lists:
  /identity/v3/projects:
    - {id: own-project-id, name: admin, domain_id: default, enabled: true}
    - {id: service-project-id, name: service, domain_id: default, enabled: true}
    - {id: research-project-id, name: research, domain_id: default, enabled: true}
    - {id: teaching-project-id, name: teaching, domain_id: default, enabled: true}
  /identity/v3/roles:
    - {id: admin-role-id, name: admin}
    - {id: member-role-id, name: member}
    - {id: service-role-id, name: service}
  /identity/v3/domains: [{id: default, name: Default, enabled: true}]
  /identity/v3/users: [{id: admin-user-id, name: admin, domain_id: default, enabled: true}]
  /identity/v3/services: []
  /identity/v3/endpoints: []

  /compute/v2.1/flavors:
    - {id: small-flavor-id, name: small, vcpus: 1, ram: 1024, disk: 10, "os-flavor-access:is_public": true}
    - {id: medium-flavor-id, name: medium, vcpus: 2, ram: 4096, disk: 40, "os-flavor-access:is_public": true}
    - {id: diskless-flavor-id, name: diskless, vcpus: 4, ram: 8192, disk: 0, "os-flavor-access:is_public": true}
    - {id: legacy-flavor-id, name: legacy, vcpus: 2, ram: 2048, disk: 20, "os-flavor-access:is_public": false}
  /compute/v2.1/servers:
    - {id: running-server-id, name: running, status: ACTIVE, tags: [], metadata: {}, flavor: {id: small-flavor-id}}
  /compute/v2.1/os-server-groups: []

  /image/v2/images:
    - &image
      id: 11111111-1111-4111-8111-111111111111
      name: Ubuntu 24.04
      status: active
      owner: service-project-id
      visibility: public
      os_hidden: false
      tags: []
      size: 600000000
      virtual_size: 3758096384
      min_disk: 8
      min_ram: 512
      os_distro: ubuntu
      image_original_user: ubuntu
    - <<: *image
      id: 22222222-2222-4222-8222-222222222222
      name: Debian 13
      os_distro: debian
      image_original_user: debian

  /network/v2.0/networks:
    - {id: public-network-id, name: public, description: "", project_id: service-project-id, "router:external": true}
    - {id: office-network-id, name: office, description: "", project_id: own-project-id, "router:external": false}
  /network/v2.0/subnets:
    - id: office-subnet-id
      name: office
      description: ""
      project_id: own-project-id
      network_id: office-network-id
      ip_version: 4
      cidr: 192.168.0.0/24
      gateway_ip: 192.168.0.1
  /network/v2.0/routers:
    - id: office-router-id
      name: office
      description: ""
      project_id: own-project-id
      external_gateway_info: {network_id: public-network-id}
  /network/v2.0/floatingips:
    - id: spare-floating-ip-id
      description: ""
      project_id: own-project-id
      floating_ip_address: 203.0.113.50
      floating_network_id: public-network-id
  /network/v2.0/security-groups:
    - {id: monitoring-group-id, name: monitoring, description: "", project_id: own-project-id, security_group_rules: []}
  /network/v2.0/ports: []

  /volume/v3/volumes: []

# Kubernetes objects, by collection.
kubernetes:
  /api/v1/namespaces:
    - {apiVersion: v1, kind: Namespace, metadata: {name: kube-system, uid: cluster-uid}}
  /apis/apiextensions.k8s.io/v1/customresourcedefinitions:
    - apiVersion: apiextensions.k8s.io/v1
      kind: CustomResourceDefinition
      metadata: {name: certificates.cert-manager.io}
      spec:
        group: cert-manager.io
        scope: Namespaced
        names: {kind: Certificate, plural: certificates, singular: certificate}
        versions: [{name: v1, served: true, storage: true}]

# Downloads, by host and path.
files:
  github.example.test/carol.keys: |
    ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIPx5jURcdF88lN/+I7v//B/SN7+i7GSlzgpkzKbRdNpe
  # The header of an empty qcow2 disk of 1 GiB.
  images.example.test/disk.qcow2: &disk !!binary |
    UUZJ+wAAAAMAAAAAAAAAAAAAAAAAAAAQAAAAAEAAAAAAAAAAAAAAAgAAAAAAAwAAAAAAAAABAAAAAAAB
    AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAABAAAAGgAAAAAAAAAAAAAAAAAAAAA
  # A whole qcow2 disk of 32 KiB: a header and an empty table of clusters.
  images.example.test/whole.qcow2: !!binary |
    UUZJ+wAAAAMAAAAAAAAAAAAAAAAAAAAJAAAAAAAAgAAAAAAAAAAAAQAAAAAAAAIAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA
    AAAAAAAAAAAABAAAAGgAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA
    AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA
    AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA
    AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA
    AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA==
  images.example.test/older.qcow2: *disk
  mirror.example.test/images/disk.qcow2: *disk
  images.example.test/SHA256SUMS: &sums |
    b1ad6b0446061c1dff8fe962c6f660264a5762df076f51f5117d130278fca735  disk.qcow2
  mirror.example.test/images/SHA256SUMS: *sums
