#   make package
#   cd infra/terraform/example
#   tofu init && tofu apply -var name=postern
#   eval "$(postern bootstrap --stack postern)"

terraform {
  required_version = ">= 1.9"

  required_providers {
    aws = {
      source  = "hashicorp/aws"
      version = "~> 6.46"
    }
  }
}

# The Region and the credentials are those of your AWS profile.
provider "aws" {
  default_tags {
    tags = { application = "postern" }
  }
}

variable "name" {
  description = "The deployment's name."
  type        = string
  default     = "postern"
}

variable "deletion_protection" {
  description = "Apply with false before you destroy."
  type        = bool
  default     = true
}

module "postern" {
  source = "./.."

  name                = var.name
  zips                = "${path.root}/../../../dist"
  default_agent       = "ada"
  deletion_protection = var.deletion_protection

  # domain_name     = "agents.example.com"
  # certificate_arn = "arn:aws:acm:..."
  # hosted_zone_id  = "Z..."
  # alarm_email     = "ops@example.com"
}

output "url" {
  description = "The value for POSTERN_URL."
  value       = module.postern.url
}
