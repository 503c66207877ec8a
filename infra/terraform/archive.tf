locals {
  archives    = var.archive_days > 0 ? 1 : 0
  archive     = join("", aws_s3_bucket.archive[*].bucket)
  archive_arn = join("", aws_s3_bucket.archive[*].arn)
}

resource "aws_s3_bucket" "archive" {
  count               = local.archives
  bucket_prefix       = "${lower(var.name)}-archive-"
  object_lock_enabled = true
}

resource "aws_s3_bucket_versioning" "archive" {
  count  = local.archives
  bucket = aws_s3_bucket.archive[0].id

  versioning_configuration {
    status = "Enabled"
  }
}

resource "aws_s3_bucket_object_lock_configuration" "archive" {
  count  = local.archives
  bucket = aws_s3_bucket_versioning.archive[0].bucket

  rule {
    default_retention {
      mode = "COMPLIANCE"
      days = var.archive_days
    }
  }
}

resource "aws_s3_bucket_public_access_block" "archive" {
  count                   = local.archives
  bucket                  = aws_s3_bucket.archive[0].id
  block_public_acls       = true
  block_public_policy     = true
  ignore_public_acls      = true
  restrict_public_buckets = true
}
