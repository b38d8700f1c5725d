images:
  - name: Followed
    format: qcow2
    login: admin
    visibility: public
    multi: true
    meta: {os_distro: debian, os_version: "12"}
    latest_url: https://publisher.example/second.qcow2.gz
    latest_checksum_url: https://publisher.example/SHA256SUMS
    versions:
      - version: "1"
        url: https://publisher.example/first.qcow2.gz
        checksum: sha256:bfc9873338df9c62c372cfdb112789195553d7e7be9e010f51c168bdc81b71c4
