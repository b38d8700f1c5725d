# PREFIX stands for what keeps one test run's names apart from another's.
---
reference:
  - field: name
    mandatory_prefix: SCS-
  - field: cpus
    default: 2
  - field: ram
  - field: disk
  - field: public
    default: true
  - field: disabled
    default: false

mandatory:
  - name: PREFIX-diskless
    cpus: 1
    ram: 1024
    scs:cpu-type: crowded-core
    scs:disk0-type: network
    hw_rng:allowed: "True"
  - name: PREFIX-numbered
    flavorid: PREFIX.7
    ram: 4096
    disk: 20
    description: The manager does not pass this on
    hw:numa_nodes: 1
  - name: PREFIX-private
    ram: 2048
    public: false
    disabled: true

recommended:
  - name: PREFIX-large
    ram: 32768
    disk: 100
  - name: PREFIX-too-large
    ram: 65536
