version: "2"
linters:
  default: standard
  settings:
    staticcheck:
      # Errors are read by users, and many start with a name such as Glance.
      checks: [all, -ST1000, -ST1003, -ST1005, -ST1020, -ST1021, -ST1022]
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
