resources:
  staging:
    type: openstackx:ImageCatalog
    properties:
      standard: none
      onSourceError: fail
      maxAgeDays: 36500
      allowUnverified: false
      bootTest: {flavor: $FLAVOR, expect: "login:", timeout: 5m, maxServers: 2}
      images:
        - name: signed
          url: $SOURCE/first.qcow2.gz
          checksumsUrl: $SOURCE/SHA256SUMS
          signatureUrl: $SOURCE/SHA256SUMS.asc
          signingKeys: [key.asc]
          convertTo: raw
          endOfLife: "2099-12-31"
        - name: chosen
          bootTest: false
          pinVersion: "1"
          rejectVersions: [$REJECTED]
          versions:
            - {version: "1", url: $SOURCE/first.qcow2.gz, checksumsUrl: $SOURCE/SHA256SUMS}
            - {version: "2", url: $SOURCE/second.qcow2.gz, checksumsUrl: $SOURCE/SHA256SUMS}
            - {version: "3", url: $SOURCE/third.qcow2.gz, checksumsUrl: $SOURCE/SHA256SUMS}
  production:
    type: openstackx:ImageCatalog
    properties:
      region: RegionTwo
      copyFrom: {region: RegionOne, project: $PROJECT, minAgeDays: 0, keepIds: true}
      images: [{name: signed}, {name: chosen}]
    options: {dependsOn: ["${staging}"]}
outputs:
  history: ${production.history}
  report: ${production.report}
