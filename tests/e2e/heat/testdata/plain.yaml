heat_template_version: 2021-04-16
resources:
  word:
    type: OS::Heat::RandomString
