---
# This cloud's own flavors, beside the standard ones.
reference:
  - field: name
  - field: cpus
  - field: ram
  - field: disk
  - field: public
    default: true

mandatory:
  - name: baseline.small
    cpus: 2
    ram: 4096
    disk: 20
    hw_rng:allowed: "True"
  - name: baseline.large
    cpus: 8
    ram: 32768
    disk: 80
    hw_rng:allowed: "True"
