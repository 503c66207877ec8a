output "url" {
  description = "The value for POSTERN_URL."
  value       = local.url
}

output "api_id" {
  description = "The REST API, for mapping a custom domain to its stage `live`."
  value       = aws_api_gateway_rest_api.this.id
}

output "dead_letter_queue_url" {
  description = "Gets a message for each job that is given up."
  value       = aws_sqs_queue.dead_letters.url
}

output "domain_target" {
  description = "What the domain's DNS record must point to."
  value       = one(aws_api_gateway_domain_name.this[*].regional_domain_name)
}

output "alarm_topic_arn" {
  description = "Gets every alarm, and its end."
  value       = aws_sns_topic.alarms.arn
}

output "archive_bucket_name" {
  description = "Holds the ledger's checkpoints."
  value       = one(aws_s3_bucket.archive[*].bucket)
}
