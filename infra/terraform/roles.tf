locals {
  # The groups of statements that a deployment may not need.
  needs = {
    archive   = var.archive_days > 0
    bedrock   = local.uses_bedrock
    invite    = local.uses_cognito
    upstreams = length(var.upstream_arns) > 0
  }
}

resource "aws_iam_role" "function" {
  for_each = local.functions
  # Roles are not regional, so the name alone would clash with a deployment in another Region.
  name_prefix = "${var.name}-${each.key}-"
  assume_role_policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Principal = { Service = "lambda.amazonaws.com" }, Action = "sts:AssumeRole" }]
  })
}

resource "aws_iam_role_policy" "function" {
  for_each = local.functions
  name     = "postern"
  role     = aws_iam_role.function[each.key].name
  policy = jsonencode({
    Version = "2012-10-17"
    Statement = flatten([
      for group in each.value.groups : [for statement in local.statements[group] : merge({ Effect = "Allow" }, statement)]
      if lookup(local.needs, group, true)
    ])
  })
}

# What SAM adds by itself.
resource "aws_iam_role_policy" "runtime" {
  for_each = local.functions
  name     = "runtime"
  role     = aws_iam_role.function[each.key].name
  policy = jsonencode({
    Version = "2012-10-17"
    Statement = concat(
      [{
        Effect   = "Allow"
        Action   = ["logs:CreateLogStream", "logs:PutLogEvents"]
        Resource = "${aws_cloudwatch_log_group.function[each.key].arn}:*"
      }],
      var.tracing ? [{ Effect = "Allow", Action = ["xray:PutTraceSegments", "xray:PutTelemetryRecords"], Resource = "*" }] : [],
      each.key == "worker" ? [{
        Effect   = "Allow"
        Action   = ["sqs:ReceiveMessage", "sqs:DeleteMessage", "sqs:GetQueueAttributes"]
        Resource = aws_sqs_queue.jobs.arn
      }] : [],
    )
  })
}

resource "aws_iam_role_policy" "vpc" {
  #checkov:skip=CKV_AWS_290:Lambda needs these on every resource. The second statement keeps them from the code.
  for_each = local.in_vpc
  name     = "vpc"
  role     = aws_iam_role.function[each.key].name
  policy = jsonencode({
    Version = "2012-10-17"
    Statement = [
      {
        Effect = "Allow"
        Action = [
          "ec2:CreateNetworkInterface", "ec2:DeleteNetworkInterface", "ec2:DescribeNetworkInterfaces",
          "ec2:DescribeSubnets", "ec2:AssignPrivateIpAddresses", "ec2:UnassignPrivateIpAddresses",
        ]
        Resource = "*"
      },
      # That is for Lambda itself, and not for the function's code.
      {
        Effect    = "Deny"
        Action    = "ec2:*"
        Resource  = "*"
        Condition = { ArnLike = { "lambda:SourceFunctionArn" = "arn:${local.partition}:lambda:*:*:function:*" } }
      },
    ]
  })
}
