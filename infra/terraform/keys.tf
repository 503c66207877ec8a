locals {
  signing_key        = coalesce(var.signing_key_arn, aws_kms_key.signing.arn)
  other_signing_keys = concat([aws_kms_key.signing.arn], var.other_signing_key_arns)
  other_key_list     = "${aws_kms_key.signing.arn},${join(",", var.other_signing_key_arns)}"

  # KMS has no switch for deletion protection, so the key's policy does it.
  key_policy = jsonencode({
    Version = "2012-10-17"
    Statement = concat(
      [{ Effect = "Allow", Principal = { AWS = "arn:${local.partition}:iam::${local.account}:root" }, Action = "kms:*", Resource = "*" }],
      var.deletion_protection ? [{ Effect = "Deny", Principal = { AWS = "*" }, Action = "kms:ScheduleKeyDeletion", Resource = "*" }] : [],
    )
  })
}

resource "aws_kms_key" "signing" {
  description              = "Signs the cards, receipts and checkpoints of ${var.name}."
  customer_master_key_spec = "ECC_NIST_P256"
  key_usage                = "SIGN_VERIFY"
  policy                   = local.key_policy
}

resource "aws_kms_key" "sealing" {
  description         = "Seals the secrets of ${var.name}."
  enable_key_rotation = true
  policy              = local.key_policy
}
