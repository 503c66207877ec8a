# The same deployment as ../template.yaml. ../tests holds the two to each other.

terraform {
  required_version = ">= 1.9"

  required_providers {
    aws = {
      source  = "hashicorp/aws"
      version = "~> 6.46"
    }
  }
}

data "aws_caller_identity" "this" {}
data "aws_partition" "this" {}
data "aws_region" "this" {}

locals {
  account   = data.aws_caller_identity.this.account_id
  partition = data.aws_partition.this.partition
  region    = data.aws_region.this.region

  stage   = "live"
  api_url = "https://${aws_api_gateway_rest_api.this.id}.execute-api.${local.region}.${data.aws_partition.this.dns_suffix}/${local.stage}"
  url     = coalesce(var.public_url, var.domain_name == "" ? local.api_url : "https://${var.domain_name}")

  uses_cognito = var.issuer == ""
  uses_bedrock = startswith(var.model, "bedrock:")
  uses_vpc     = length(var.subnet_ids) > 0
}
