resource "aws_sqs_queue" "dead_letters" {
  name                      = "${var.name}-dead-letters"
  message_retention_seconds = 1209600
  sqs_managed_sse_enabled   = true
}

resource "aws_sqs_queue" "jobs" {
  name = "${var.name}-jobs"
  # The sweep brings a job back much sooner.
  visibility_timeout_seconds = 6 * local.functions.worker.timeout
  sqs_managed_sse_enabled    = true
  redrive_policy             = jsonencode({ deadLetterTargetArn = aws_sqs_queue.dead_letters.arn, maxReceiveCount = 5 })
}

resource "aws_sns_topic" "notices" {
  name              = "${var.name}-notices"
  display_name      = "Postern"
  kms_master_key_id = "alias/aws/sns"
}

resource "aws_pipes_pipe" "jobs" {
  name        = "${var.name}-jobs"
  description = "Carries each new job from the table's stream to the queue."
  role_arn    = aws_iam_role.pipe.arn
  source      = aws_dynamodb_table.state.stream_arn
  target      = aws_sqs_queue.jobs.arn
  depends_on  = [aws_iam_role_policy.pipe]

  source_parameters {
    dynamodb_stream_parameters {
      starting_position = "LATEST"
      batch_size        = 10
      # A record that is dropped blocks no shard, and the sweep finds its job.
      maximum_retry_attempts = 3
    }

    filter_criteria {
      filter {
        pattern = jsonencode({ eventName = ["INSERT"], dynamodb = { Keys = { pk = { S = [{ prefix = "job#" }] } } } })
      }
    }
  }
}

resource "aws_iam_role" "pipe" {
  name_prefix = "${var.name}-pipe-"
  assume_role_policy = jsonencode({
    Version = "2012-10-17"
    Statement = [{
      Effect    = "Allow"
      Principal = { Service = "pipes.amazonaws.com" }
      Action    = "sts:AssumeRole"
      Condition = { StringEquals = { "aws:SourceAccount" = local.account } }
    }]
  })
}

resource "aws_iam_role_policy" "pipe" {
  name = "jobs"
  role = aws_iam_role.pipe.name
  policy = jsonencode({
    Version = "2012-10-17"
    Statement = [
      {
        Effect   = "Allow"
        Action   = ["dynamodb:DescribeStream", "dynamodb:GetRecords", "dynamodb:GetShardIterator", "dynamodb:ListStreams"]
        Resource = aws_dynamodb_table.state.stream_arn
      },
      { Effect = "Allow", Action = "sqs:SendMessage", Resource = aws_sqs_queue.jobs.arn },
    ]
  })
}

resource "aws_lambda_event_source_mapping" "jobs" {
  event_source_arn        = aws_sqs_queue.jobs.arn
  function_name           = aws_lambda_function.this["worker"].arn
  batch_size              = 5
  function_response_types = ["ReportBatchItemFailures"]

  # This reserves nothing, so it fits a new account's quota. It follows a reservation, because a throttled batch would
  # count towards the dead-letter queue.
  scaling_config {
    maximum_concurrency = coalesce(var.reserved_concurrency, var.worker_concurrency)
  }
}

# It queues its own retries. Each job's attempts and age bound them.
resource "aws_lambda_function_recursion_config" "worker" {
  function_name  = aws_lambda_function.this["worker"].function_name
  recursive_loop = "Allow"
}

locals {
  schedules = {
    sweep   = { rate = "rate(1 minute)", input = null }
    measure = { rate = "rate(5 minutes)", input = "{\"measure\": true}" }
  }
}

resource "aws_cloudwatch_event_rule" "this" {
  for_each            = local.schedules
  name                = "${var.name}-${each.key}"
  schedule_expression = each.value.rate
}

resource "aws_cloudwatch_event_target" "this" {
  for_each = local.schedules
  rule     = aws_cloudwatch_event_rule.this[each.key].name
  arn      = aws_lambda_function.this["worker"].arn
  input    = each.value.input
}

resource "aws_lambda_permission" "schedule" {
  for_each      = local.schedules
  function_name = aws_lambda_function.this["worker"].function_name
  action        = "lambda:InvokeFunction"
  principal     = "events.amazonaws.com"
  source_arn    = aws_cloudwatch_event_rule.this[each.key].arn
}
