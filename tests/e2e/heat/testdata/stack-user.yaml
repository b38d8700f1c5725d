heat_template_version: 2021-04-16
resources:
  handle:
    type: AWS::CloudFormation::WaitConditionHandle
outputs:
  signalUrl:
    value: {get_resource: handle}
