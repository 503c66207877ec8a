locals {
  issuer        = local.uses_cognito ? "https://${aws_cognito_user_pool.this[0].endpoint}" : var.issuer
  audience      = local.uses_cognito ? aws_cognito_user_pool_client.this[0].id : var.audience
  user_pool     = join("", aws_cognito_user_pool.this[*].id)
  user_pool_arn = join("", aws_cognito_user_pool.this[*].arn)
}

# The template pins the pool's issuer type to ORIGINAL, whose URL is `endpoint`. The provider has no argument for that.
resource "aws_cognito_user_pool" "this" {
  count                    = local.uses_cognito ? 1 : 0
  name                     = var.name
  username_attributes      = ["email"]
  auto_verified_attributes = ["email"]
  deletion_protection      = var.deletion_protection ? "ACTIVE" : "INACTIVE"

  admin_create_user_config {
    allow_admin_create_user_only = true
  }

  username_configuration {
    case_sensitive = false
  }

  # An agent's `owners` goes by address, so a new one counts only once it is proved.
  user_attribute_update_settings {
    attributes_require_verification_before_update = ["email"]
  }

  # Cognito's sign-in page offers to set up TOTP only when MFA is required.
  mfa_configuration = var.require_mfa ? "ON" : "OPTIONAL"

  software_token_mfa_configuration {
    enabled = true
  }

  password_policy {
    minimum_length                   = 12
    temporary_password_validity_days = 7
  }
}

resource "aws_cognito_user_pool_domain" "this" {
  count        = local.uses_cognito ? 1 : 0
  user_pool_id = aws_cognito_user_pool.this[0].id
  domain       = "postern-${aws_api_gateway_rest_api.this.id}"
}

resource "aws_cognito_user_pool_client" "this" {
  count                                = local.uses_cognito ? 1 : 0
  name                                 = var.name
  user_pool_id                         = aws_cognito_user_pool.this[0].id
  supported_identity_providers         = ["COGNITO"]
  allowed_oauth_flows_user_pool_client = true
  allowed_oauth_flows                  = ["code"]
  allowed_oauth_scopes                 = ["openid", "email"]
  explicit_auth_flows                  = ["ALLOW_USER_SRP_AUTH", "ALLOW_REFRESH_TOKEN_AUTH"]
  prevent_user_existence_errors        = "ENABLED"
  callback_urls = [
    "http://localhost:7879/callback",
    "http://localhost:7880/callback",
    "http://localhost:7881/callback",
    "${local.url}/dashboard/a2a/callback",
  ]

  # Signing out revokes the refresh token, and comes back to the console through Cognito's `/logout`.
  enable_token_revocation = true
  logout_urls             = ["${local.url}/dashboard/a2a"]
}
