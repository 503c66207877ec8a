# For test_moto.py: one deployment with the defaults, and one with every option.

terraform {
  required_providers {
    aws = { source = "hashicorp/aws" }
  }
}

provider "aws" {
  s3_use_path_style = true
  max_retries       = 2
}

variable "deletion_protection" {
  type    = bool
  default = true
}

locals {
  zips = "../../../dist"
  full = {
    name                   = "full"
    domain_name            = "agents.example.com"
    default_agent          = "ada"
    model                  = "bedrock:a-model"
    model_max_tokens       = 8000
    model_timeout_ms       = 20000
    max_streams            = 7
    reserved_concurrency   = 8
    egress_allow           = "10.0.0.0/16"
    upstream_arns          = ["arn:aws:execute-api:us-east-1:123456789012:a1b2c3/live/*", "arn:aws:lambda:us-east-1:123456789012:function:orders"]
    issuer                 = "https://issuer.example.com"
    audience               = "console"
    signing_key_arn        = aws_kms_key.own["next"].arn
    other_signing_key_arns = [aws_kms_key.own["retired"].arn]
    archive_days           = 1
    subnet_ids             = [aws_subnet.this.id]
    inbox_alarm_seconds    = 3600
  }
}

output "variables" {
  value = { plain = { name = "plain" }, full = local.full }
}

module "plain" {
  source              = "../../terraform"
  name                = "plain"
  zips                = local.zips
  deletion_protection = var.deletion_protection
}

module "api_log_role" {
  source = "../../terraform/api-log-role"
}

module "full" {
  source                 = "../../terraform"
  name                   = local.full.name
  zips                   = local.zips
  architecture           = "arm64"
  domain_name            = local.full.domain_name
  certificate_arn        = aws_acm_certificate.this.arn
  hosted_zone_id         = aws_route53_zone.this.zone_id
  default_agent          = local.full.default_agent
  model                  = local.full.model
  model_max_tokens       = local.full.model_max_tokens
  model_timeout_ms       = local.full.model_timeout_ms
  max_streams            = local.full.max_streams
  egress_allow           = local.full.egress_allow
  upstream_arns          = local.full.upstream_arns
  issuer                 = local.full.issuer
  audience               = local.full.audience
  signing_key_arn        = local.full.signing_key_arn
  other_signing_key_arns = local.full.other_signing_key_arns
  archive_days           = local.full.archive_days
  reserved_concurrency   = local.full.reserved_concurrency
  web_acl_arn            = aws_wafv2_web_acl.this.arn
  subnet_ids             = local.full.subnet_ids
  security_group_ids     = [aws_vpc.this.default_security_group_id]
  access_logs            = true
  tracing                = true
  alarm_email            = "ops@example.com"
  inbox_alarm_seconds    = local.full.inbox_alarm_seconds
  deletion_protection    = var.deletion_protection
  depends_on             = [module.api_log_role]
}

resource "aws_kms_key" "own" {
  for_each                 = toset(["next", "retired"])
  customer_master_key_spec = "ECC_NIST_P256"
  key_usage                = "SIGN_VERIFY"
}

resource "aws_acm_certificate" "this" {
  domain_name       = "agents.example.com"
  validation_method = "DNS"
}

resource "aws_route53_zone" "this" {
  name = "example.com"
}

resource "aws_vpc" "this" {
  cidr_block = "10.0.0.0/16"
}

resource "aws_subnet" "this" {
  vpc_id     = aws_vpc.this.id
  cidr_block = "10.0.0.0/24"
}

resource "aws_wafv2_web_acl" "this" {
  name  = "postern"
  scope = "REGIONAL"

  default_action {
    allow {}
  }

  visibility_config {
    cloudwatch_metrics_enabled = false
    metric_name                = "postern"
    sampled_requests_enabled   = false
  }
}
